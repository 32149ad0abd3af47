"""Comparing a lock with a request. There are two questions.

A project's lock is *current* while the inputs that it records equal the project's inputs, whatever a newer matrix would
choose. Any lock *satisfies* a request if it holds what the request asks for and nothing more, whichever request the
lock was made for.
"""

from functools import cached_property

from packaging.specifiers import SpecifierSet

from envbuild.errors import BadInput, ResolutionError
from envbuild.matrix import Matrix
from envbuild.matrix.compatibility import incompatibility
from envbuild.model.environment import Environment
from envbuild.model.location import Note
from envbuild.model.lock import Lock, covers
from envbuild.model.lockfile import spec_digest
from envbuild.model.names import name_in
from envbuild.model.options import Options
from envbuild.model.plan import Plan
from envbuild.model.request import Request
from envbuild.pipeline.lock_inputs import backends_in_order, describe_changes, input_lines
from envbuild.project.readers.files import read_files
from envbuild.project.readers.findings import DependencyFiles
from envbuild.project.readers.known import known
from envbuild.resolver.file_search import FileSearch
from envbuild.resolver.naming import environment_name
from envbuild.resolver.parse import parse_request
from envbuild.resolver.planner import has_files_or_packages
from envbuild.resolver.solver import FrameworkSolver


class LockCheck:
    """Compares locks with one set of options and the dependency files that those options name.

    In every method, `plan` is the plan that the options resolve to now, or None if they cannot be resolved.
    """

    def __init__(self, options: Options, matrix: Matrix, files: DependencyFiles | None = None) -> None:
        self.options = options
        self.files = files or read_files(options)
        self._matrix = matrix
        self._requests: dict[str, Request | None] = {}

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The lines that a new lock records as its inputs."""
        return input_lines(self.options, self.files)

    def is_current(self, lock: Lock, plan: Plan | None) -> bool:
        """Return whether a project can keep using its lock."""
        if lock.inputs:
            return lock.inputs == self.inputs and self._is_for_same_device(lock, plan)
        return self._is_current_without_inputs(lock, plan)

    def differences(self, lock: Lock) -> list[str]:
        """Describe each input that was added, removed or changed. The list is empty if the lock records no inputs."""
        if not lock.inputs:
            return []
        cpu_only = ["gpu: false"] if self.options.cpu and lock.environment.gpu else []
        return describe_changes(lock.inputs, [*self.inputs, *cpu_only])

    def is_satisfied_by(self, lock: Lock, plan: Plan | None) -> bool:
        """Return whether a lock holds what the options ask for and nothing more. Its recorded inputs are ignored."""
        if plan and _was_locked_from(lock, plan):
            return True
        environment = lock.environment
        requests = [self._request_for(environment.python)]
        if plan and plan.environment.python == environment.python and plan.environment.has_stack_of(environment):
            requests.append(plan.request)  # planning may have relaxed a line of a file
        return any(request and self._satisfies(lock, request, plan) for request in requests)

    def left_out(self, lock: Lock) -> tuple[Note, ...]:
        """Return the lines of the dependency files that are not installed with the lock's Python version."""
        try:
            search = FileSearch(self.options, self.files, FrameworkSolver(self._matrix))
            return search.dependencies(lock.environment.python).left_out
        except (ResolutionError, BadInput):
            return tuple(self.files.left_out)

    def _is_for_same_device(self, lock: Lock, plan: Plan | None) -> bool:
        """Return whether the lock and the plan are both for the CPU or both for a GPU. The inputs omit `gpu: false`."""
        if not plan:
            return not (self.options.cpu and lock.environment.gpu)
        return bool(lock.environment.gpu) == bool(plan.environment.gpu)

    def _is_current_without_inputs(self, lock: Lock, plan: Plan | None) -> bool:
        """Judge a lock that has no input lines, because it was made outside a project or holds only their hash."""
        if plan and self._missing_conda_packages(lock, plan):
            return False
        if lock.original and lock.original.inputs_hash:
            from envbuild.model.lock_migration import hash_inputs

            backends = backends_in_order(entry.name for entry in self.files.entries)
            if lock.original.inputs_hash == hash_inputs(self.options, self.files, backends):
                return True
        if plan and not covers(lock.architectures, plan.lock_spec.architectures):
            return False
        if self.files.first_indexes or self.files.local_packages:
            # A lock's files do not show the order of the indexes, or what a local package needs to be built.
            return plan is not None and _was_locked_from(lock, plan)
        return self.is_satisfied_by(lock, plan)

    def _missing_conda_packages(self, lock: Lock, plan: Plan) -> set[str]:
        """Return the conda packages that the lock omits because they were once mistaken for system libraries."""
        if not (listed := {entry.name for entry in self.files.entries if entry.conda}) or _was_locked_from(lock, plan):
            return set()
        easily_mistaken = listed.intersection(known()["conda"]["python"].split())
        wanted = easily_mistaken.intersection(map(name_in, plan.lock_spec.user_packages.packages))
        return wanted - {file.name for file in lock.files}

    def _request_for(self, python: str) -> Request | None:
        """Return the request as it reads for one Python version, or None if the request rules that version out."""
        if python not in self._requests:
            try:
                self._requests[python] = self._parse_request(python)
            except ResolutionError:
                self._requests[python] = None
        return self._requests[python]

    def _parse_request(self, python: str) -> Request | None:
        if not has_files_or_packages(self.options):
            return parse_request(self.options, self._matrix)
        search = FileSearch(self.options, self.files, FrameworkSolver(self._matrix))
        return search.read(python)[0] if search.allows_python(python) else None

    def _satisfies(self, lock: Lock, request: Request, plan: Plan | None) -> bool:
        environment = lock.environment
        if request.python not in (None, environment.python) or request.platform != environment.platform:
            return False
        if not (self._has_frameworks(lock, request) and self._supports_hardware(environment, request, plan)):
            return False
        indexes = dict(request.user_packages.package_indexes)
        for file in lock.layers.get("packages", ()):
            if file.from_python_index and indexes.get(file.name, file.url) != file.url:
                return False
        # The name ends in a checksum of the user's packages, so it differs if a package was added or removed.
        name = environment_name(
            self._matrix, request, environment.frameworks, python=environment.python, cuda=environment.cuda
        )
        return name == environment.name

    def _has_frameworks(self, lock: Lock, request: Request) -> bool:
        """Return whether the lock has exactly the requested frameworks, in allowed versions, on the same back end."""
        frameworks = lock.environment.frameworks
        requested = [spec.framework for spec in request.specs]
        implied = {framework.backend for framework in frameworks if framework.backend}
        if {framework.name for framework in frameworks} != {*requested, *implied}:
            return False

        versions = {file.name: file.version for file in lock.layers.get("framework", ())}
        versions |= {framework.name: framework.version for framework in frameworks}
        for spec in request.specs:
            for name, wanted in [(spec.framework, spec.versions), *spec.companions]:
                if name not in versions or not SpecifierSet(wanted).contains(versions[name], prereleases=True):
                    return False

        for front_end in (framework for framework in frameworks if framework.backend):
            rules = self._matrix.frameworks[front_end.name].rules_of(front_end.version, gpu=request.gpu)
            backends = [name for name in requested if any(name in rule.runs_on for rule in rules)]
            if backends and backends[0] != front_end.backend:
                return False
        return True

    def _supports_hardware(self, environment: Environment, request: Request, plan: Plan | None) -> bool:
        gpu = environment.gpu
        if not gpu or not request.gpu:
            return not gpu and not request.gpu
        if not request.allows_cuda(gpu.cuda) or incompatibility(environment, request.target(), self._matrix):
            return False
        # PTX is good enough for a GPU only if no build that the request allows has machine code for that GPU.
        needs_ptx = request.gpu_model is not None and request.gpu_model.capability in gpu.jit
        return not (needs_ptx and plan and plan.fit == "native")


def _was_locked_from(lock: Lock, plan: Plan) -> bool:
    """Return whether the lock was made from the plan's lock spec, and was compiled for all of the plan's GPUs."""
    spec = plan.lock_spec
    return lock.spec_digest == spec_digest(spec) and covers(lock.architectures, spec.architectures)
