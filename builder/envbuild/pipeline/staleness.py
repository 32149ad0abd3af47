"""Whether a stored lock is current: it is until its request changes, whatever a later matrix would choose."""

import functools
import hashlib
import json
from functools import cached_property

from packaging.specifiers import SpecifierSet

from envbuild.errors import BadInput, ResolutionError
from envbuild.frameworks import profiles
from envbuild.matrix import Matrix
from envbuild.matrix.compatibility import incompatibility
from envbuild.model.encodings import encode_local_package
from envbuild.model.environment import Environment
from envbuild.model.location import Note
from envbuild.model.lock import Lock, covers, name_in
from envbuild.model.lockfile import spec_digest
from envbuild.model.options import OPTIONS, Options
from envbuild.model.plan import Plan
from envbuild.model.request import Request
from envbuild.project.readers.files import read_files
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.known import known
from envbuild.resolver.file_search import FileSearch
from envbuild.resolver.naming import environment_name
from envbuild.resolver.parse import parse_request
from envbuild.resolver.planner import has_lines
from envbuild.resolver.solver import FrameworkSolver
from envbuild.util.redact import redact


class LockCheck:
    """Holds locks against one request, whose files it reads once."""

    def __init__(self, options: Options, matrix: Matrix, files: DependencyFiles | None = None) -> None:
        self.options = options
        self.files = files or read_files(options)
        self._matrix = matrix
        self._query_for = functools.cache(self._read)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """A digest of what is asked for. The matrix, comments, paths and the order of lines have no part in it.

        Locks store it, so its keys are those of the project file, and whatever is unset is left out.
        """
        asked: dict[str, object] = {}
        for name, option in OPTIONS.items():
            values = [redact(value) for value in self.options.values(name)]
            if values and not (option.is_path or option.is_application):
                # The first framework named is Keras's back end, so the order of specs counts.
                asked[option.flag or "specs"] = values if name == "specs" else sorted(set(values))
        listed = {
            *(entry.name for entry in self.files.entries),
            *map(name_in, self.options.packages + self.options.also),
        }
        lines = {
            "entries": sorted(set(map(_encode_entry, self.files.entries))),
            "backends": self._backends_in_order(),
            "own": sorted(encode_local_package(one.package, listed) for one in self.files.local_packages),
            "debian": sorted(self.files.debian),
            "indexes": sorted(self.files.indexes),
            "first_indexes": self.files.first_indexes,
            "index_pins": sorted(set(map(_encode_entry, self.files.index_pins))),
        }
        asked |= {key: values for key, values in lines.items() if values}
        return (hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest(),)

    def differences(self, lock: Lock) -> list[str]:
        """Describe each input that was added, removed or changed since the lock was made, if that is known."""
        return []

    def _backends_in_order(self) -> list[str]:
        """The frameworks' lines in their order, where it counts: the first is the back end of a front end."""
        by_distribution = {name: one for one in profiles() if not one.is_secondary for name in one.distributions}
        named = [by_distribution[entry.name] for entry in self.files.entries if entry.name in by_distribution]
        if not any(profile.is_front_end for profile in named):
            return []
        return [profile.name for profile in named if not profile.is_front_end]

    def left_out(self, lock: Lock) -> tuple[Note, ...]:
        """Return the lines that are left out under a lock's Python. This needs no plan."""
        try:
            search = FileSearch(self.options, self.files, FrameworkSolver(self._matrix))
            return search.dependencies(lock.environment.python).left_out
        except (ResolutionError, BadInput):
            return tuple(self.files.left_out)

    def is_current(self, lock: Lock, plan: Plan | None) -> bool:
        """Whether a lock that is kept for this request is still its answer. `plan` is today's, if there is one."""
        if plan and lock.inputs != self.inputs and not covers(lock.architectures, plan.lock_spec.architectures):
            return False
        if plan and lock.spec_digest == spec_digest(plan.lock_spec):
            return True
        if plan and _lacks_conda_package(lock, plan, self.files):
            return False
        if not lock.inputs:
            return self.is_satisfied_by(lock, plan)
        return lock.inputs == self.inputs or self._is_only_reworded(lock, plan)

    def _is_only_reworded(self, lock: Lock, plan: Plan | None) -> bool:
        """Whether the request has other words now, such as `gpu: false`, and still comes to the lock's environment."""
        if not plan or plan.environment.name != lock.environment.name:
            return False
        extras = plan.lock_spec.user_packages
        return not (extras.first_indexes or extras.local_packages) and self.is_satisfied_by(lock, plan)

    def is_satisfied_by(self, lock: Lock, plan: Plan | None) -> bool:
        """Whether a lock holds what is asked for and no more, judged without any record of what it was made for."""
        environment = lock.environment
        queries = [self._query_for(environment.python)]
        if plan and plan.environment.python == environment.python and plan.environment.has_stack_of(environment):
            queries.append(plan.request)  # in which a line may have given way
        return any(request and self._answers(lock, request, plan) for request in queries)

    def _read(self, python: str) -> Request | None:
        """Return what is asked for under one Python, or None if that Python is ruled out."""
        matrix = self._matrix
        try:
            if not has_lines(self.options):
                return parse_request(self.options, matrix)
            search = FileSearch(self.options, self.files, FrameworkSolver(matrix))
            return search.read(python)[0] if search.allows_python(python) else None
        except ResolutionError:
            return None

    def _answers(self, lock: Lock, request: Request, plan: Plan | None) -> bool:
        environment = lock.environment
        if request.python not in (None, environment.python) or not self._has_frameworks(lock, request):
            return False
        if not self._has_device(environment, request, plan):
            return False
        indexes = dict(request.user_packages.package_indexes)
        for file in lock.layers.get("packages", ()):
            if file.from_python_index and indexes.get(file.name, file.url) != file.url:
                return False
        # A name ends in a checksum of all that is added to the frameworks, so it also tells if something was removed.
        name = environment_name(
            self._matrix, request, environment.frameworks, python=environment.python, cuda=environment.cuda
        )
        return name == environment.name

    def _has_frameworks(self, lock: Lock, request: Request) -> bool:
        frameworks = lock.environment.frameworks
        named = [spec.framework for spec in request.specs]
        implied = {framework.backend for framework in frameworks if framework.backend}
        if {framework.name for framework in frameworks} != {*named, *implied}:
            return False

        versions = {file.name: file.version for file in lock.layers.get("framework", ())}
        versions |= {framework.name: framework.version for framework in frameworks}
        for spec in request.specs:
            for name, wanted in [(spec.framework, spec.versions), *spec.companions]:
                if name not in versions or not SpecifierSet(wanted).contains(versions[name], prereleases=True):
                    return False

        for front in (framework for framework in frameworks if framework.backend):
            rules = self._matrix.frameworks[front.name].rules_of(front.version, gpu=request.gpu)
            backends = [name for name in named if any(name in rule.runs_on for rule in rules)]
            if backends and backends[0] != front.backend:
                return False
        return True

    def _has_device(self, environment: Environment, request: Request, plan: Plan | None) -> bool:
        gpu = environment.gpu
        if not gpu or not request.gpu:
            return not gpu and not request.gpu
        if not request.allows_cuda(gpu.cuda) or incompatibility(environment, request.target(), self._matrix):
            return False
        # PTX serves a card only where nothing that the request allows has machine code for it.
        by_ptx = request.gpu_model is not None and request.gpu_model.capability in gpu.jit
        return not (by_ptx and plan and plan.fit == "native")


def _lacks_conda_package(lock: Lock, plan: Plan, files: DependencyFiles) -> bool:
    """Return whether the lock was made when one of conda's Python packages was mistaken for a system library."""
    listed = {entry.name for entry in files.entries if entry.conda} & set(known()["conda"]["python"].split())
    wanted = listed & set(map(name_in, plan.lock_spec.user_packages.packages))
    return bool(wanted - {file.name for file in lock.files})


def _encode_entry(entry: Dependency) -> str:
    fields = {
        "name": entry.name,
        "versions": entry.versions,
        "extras": entry.extras,
        "url": entry.url,
        "marker": entry.marker,
        "variant": entry.variant,
        "channel": entry.channel,
        "hashes": sorted(entry.hashes),
        "constraint": entry.constraint,
        "conda": entry.conda,
    }
    return json.dumps({key: value for key, value in fields.items() if value})
