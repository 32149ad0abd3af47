"""The search for the plan that best matches a project's dependency files.

Environment markers make the meaning of a file depend on the Python version, and the frameworks limit which Pythons are
possible, so both are chosen together. A CUDA version that comes from a conda `cudatoolkit` or an index URL is dropped
if necessary. One that comes from a pin such as `torch==1.12+cu113` is never dropped.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from envbuild.errors import BadInput, Conflict, ResolutionError
from envbuild.model.environment import Environment
from envbuild.model.location import Note, listing
from envbuild.model.options import Options
from envbuild.model.plan import Plan
from envbuild.model.request import Request
from envbuild.project.readers import devices, pythons
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.interpret import Dependencies, interpret
from envbuild.project.readers.known import known
from envbuild.project.readers.overrides import with_overrides
from envbuild.resolver.parse import parse_options, parse_request
from envbuild.resolver.python_choice import plan_on_best_python
from envbuild.resolver.solver import FrameworkSolver


class FilePlan(NamedTuple):
    """A plan, with the dependencies that the files list for the plan's Python."""

    plan: Plan
    dependencies: Dependencies


class FileSearch:
    """Plans an environment for options that include dependency files or added packages."""

    def __init__(self, options: Options, files: DependencyFiles, solver: FrameworkSolver) -> None:
        self.options = options
        self.files = files
        self.solver = solver
        self._matrix = solver.matrix
        self.findings = with_overrides(files, options, self._matrix)
        """The parsed dependency files, after applying overrides such as --with and --without."""
        self._request = parse_options(options, self._matrix)
        self._pythons = [self._request.python] if self._request.python else self._allowed_pythons()
        self.dependencies = cache(self._dependencies)

    def run(self, kept: Environment | None = None) -> FilePlan:
        """Return the best plan. The framework releases and the Python of `kept` are reused if possible."""
        if kept:
            with suppress(ResolutionError):
                return self._strict_or_lenient(kept)
        try:
            return self._strict_or_lenient(None)
        except ResolutionError as error:
            if found := self._without_gpu_libraries(error):
                return found
            raise

    def _without_gpu_libraries(self, error: ResolutionError) -> FilePlan | None:
        """Plan again without GPU-only libraries that a file lists beside its framework, such as a conflicting CuPy."""
        with suppress(ResolutionError):
            lines = self.dependencies(None).frameworks
            libraries = [line for line in lines if self._matrix.frameworks[line.framework].needs_gpu]
            has_primary = any(line.framework in self._matrix.primary for line in lines)
            if libraries and has_primary and not any(line.entry.typed for line in libraries):
                without = (*self.options.without, *dict.fromkeys(line.entry.name for line in libraries))
                found = self.with_options(replace(self.options, without=without)).run()
                warning = f"{libraries[0].entry.location} is left out: {error.message.rstrip('.')}."
                return found._replace(plan=replace(found.plan, warnings=(warning, *found.plan.warnings)))
        return None

    def with_options(self, options: Options) -> "FileSearch":
        """Return a search of the same files with different options."""
        return FileSearch(options, self.files, self.solver)

    def allows_python(self, python: str) -> bool:
        if self._request.python:
            return python == self._request.python
        return bool(pythons.allowed(self.findings.entries, [python], self.findings.platform))

    def read(self, python: str | None, *, lenient: bool = False) -> tuple[Request, Dependencies]:
        """Return the request that the options and the files make together on one Python, with the dependencies.

        With `lenient`, CUDA conflicts are avoided: an unpinned CUDA version is ignored, and a pinned one excludes the
        frameworks that the files do not ask to run on a GPU.
        """
        options, hint = self.options, self._device_hint(python)
        dependencies = self._to_install(python, lenient=lenient)
        cuda = hint.cuda if hint and (not lenient or hint.rank == devices.PINNED) else None

        specs = (*options.specs, *dict.fromkeys(line.package + line.versions for line in dependencies.frameworks))
        if not specs:
            raise self._no_framework()
        merged = replace(
            options,
            specs=specs,
            gpu=options.gpu or bool(hint and hint.gpu),
            python=options.python or python,
            cuda=options.cuda or (None if self._request.cuda else cuda),
        )
        needed = [name for entry in dependencies.packages if not entry.constraint for name in debian_needs(entry)]
        user_packages = replace(dependencies.extras, apt=tuple(sorted({*options.apt, *self.files.debian, *needed})))
        return parse_request(merged, self._matrix, user_packages), dependencies

    def _strict_or_lenient(self, kept: Environment | None) -> FilePlan:
        """Plan exactly what the files ask for. If that fails, plan leniently (see `read`) and add a warning."""
        try:
            return self._plan(kept, lenient=False)
        except ResolutionError as error:
            hint = self.dependencies(None).device
            pinned = hint and hint.rank == devices.PINNED
            if pinned and error.topic != "cuda":
                raise
            try:
                found = self._plan(kept, lenient=True)
            except ResolutionError as second_error:
                raise (error if pinned else second_error) from None
            return _with_relaxation_warning(found, error)

    def _plan(self, kept: Environment | None, *, lenient: bool) -> FilePlan:
        def plan_on(python: str | None) -> Plan:
            request, dependencies = self.read(python, lenient=lenient)
            request = _pinned_to(request, kept)
            if request.gpu and not request.cuda and (cuda := devices.cuda_of_wheels(dependencies.packages)):
                with suppress(ResolutionError):
                    return self.solver.solve(replace(request, cuda=cuda))
            return self.solver.solve(request)

        plan = plan_on_best_python(
            plan_on,
            self._pythons,
            self.findings.entries,
            self._matrix,
            kept=kept.python if kept else None,
            has_files=bool(self.options.files),
            platform=self.findings.platform,
        )
        return FilePlan(plan, self._to_install(plan.environment.python, lenient=lenient))

    def _to_install(self, python: str | None, *, lenient: bool) -> Dependencies:
        dependencies, hint = self.dependencies(python), self._device_hint(python)
        if lenient and hint and hint.rank == devices.PINNED:
            return _only_gpu_frameworks(hint, dependencies)
        return dependencies

    def _device_hint(self, python: str | None) -> devices.DeviceHint | None:
        return None if asks_for_cpu(self.options) else self.dependencies(python).device

    def _dependencies(self, python: str | None) -> Dependencies:
        python, for_cpu = python or self._pythons[-1], asks_for_cpu(self.options)
        return interpret(self.findings, self._matrix, python, self._request.specs, for_cpu=for_cpu)

    def _allowed_pythons(self) -> list[str]:
        """Return the Pythons that the files allow. If envbuild supplies none, return one so that the error names it."""
        entries = self.findings.entries
        allowed = partial(pythons.allowed, entries, platform=self.findings.platform)
        found = allowed(self._matrix.pythons) or allowed(pythons.EVERY_PYTHON)[:1]
        if not found:
            lines = listing(entry.location for entry in entries if entry.name == "python")
            raise Conflict(f"No Python satisfies these lines:{lines}\nChange one of them, or override with --python.")
        return found

    def _no_framework(self) -> BadInput:
        where = " and ".join(map(str, self.options.files)) or "the request"
        names = ", ".join(name for name, framework in self._matrix.frameworks.items() if not framework.toolkit)
        message = f"Found no framework in {where} (envbuild knows {names}). Add a spec, such as torch or tf==2.9."
        if toolkit := next((name for name, framework in self._matrix.frameworks.items() if framework.toolkit), None):
            message += f" For CUDA with no framework, use the spec {toolkit}."
        if groups := self.findings.skipped_groups:
            message += f' The framework may be in an optional group. To include one, use -f "{groups[0]}".'
        return BadInput(message)


def asks_for_cpu(options: Options) -> bool:
    """Return whether the options ask for the CPU, with --cpu or with a spec such as `tensorflow-cpu`."""
    return options.cpu or any("cpu" in spec.lower() for spec in options.specs)


def debian_needs(entry: Dependency) -> list[str]:
    """Return the Debian packages without which a Python package cannot be imported."""
    return str(known()["apt"].get(entry.name, "")).split()


def _pinned_to(request: Request, kept: Environment | None) -> Request:
    """Pin each of the request's frameworks to its release in `kept`, if the spec allows that release."""
    if not kept:
        return request
    versions = {framework.name: framework.version for framework in kept.frameworks}
    specs = []
    for spec in request.specs:
        version = versions.get(spec.framework)
        admitted = version is not None and version in SpecifierSet(spec.versions)
        specs.append(spec._replace(versions=f"=={version}") if admitted else spec)
    return replace(request, specs=tuple(specs))


def _only_gpu_frameworks(hint: devices.DeviceHint, dependencies: Dependencies) -> Dependencies:
    """Drop the frameworks that the files do not ask to run on a GPU.

    They cannot share the pinned CUDA version, so the project's author cannot have used them on a GPU either.
    """
    main = {line.framework for line in dependencies.frameworks if _asks_for_gpu(line.entry)}
    others = [line for line in dependencies.frameworks if line.framework not in main]
    if not main or any(line.entry.typed for line in others):
        return dependencies
    reason = f"it cannot share CUDA {hint.cuda} with {hint.location.text}. To install both, use --cpu"
    return replace(
        dependencies,
        frameworks=tuple(line for line in dependencies.frameworks if line not in others),
        left_out=(*(Note(line.entry.location, reason) for line in others), *dependencies.left_out),
    )


def _asks_for_gpu(entry: Dependency) -> bool:
    return any(hint.gpu for hint in devices.hints([entry], [], {}))


def _with_relaxation_warning(found: FilePlan, error: ResolutionError) -> FilePlan:
    """Add a warning that the plan ignores the files' CUDA version, or leaves out one of their frameworks."""
    hint, environment = found.dependencies.device, found.plan.environment
    assert hint and environment.gpu
    cause = error.message.rstrip(".")
    if hint.rank == devices.PINNED:
        warning = f"{cause}, so the plan has only {environment.title}."
    else:
        warning = f"{hint.location} asks for CUDA {hint.cuda}, but {cause}. The plan has CUDA {environment.gpu.cuda}."
    return found._replace(plan=replace(found.plan, warnings=(warning, *found.plan.warnings)))
