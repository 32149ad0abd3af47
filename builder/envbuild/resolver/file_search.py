"""The search for the plan that some dependency files most likely mean.

Markers make a file's meaning depend on Python, and the frameworks decide which Pythons there are, so the two are
settled together. A conda `cudatoolkit` or an index line gives way if it has to; a pinned `+cu113` does not.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from envbuild.errors import BadInput, Conflict, NoWheelForPython, ResolutionError
from envbuild.matrix.versions import numbers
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
from envbuild.resolver.solver import FrameworkSolver


class Match(NamedTuple):
    """A plan, with the reading of the files that it answers."""

    plan: Plan
    dependencies: Dependencies


class FileSearch:
    """Finds the Python under which a request's files can be planned."""

    def __init__(self, options: Options, files: DependencyFiles, solver: FrameworkSolver) -> None:
        self.options = options
        self.files = files
        self.solver = solver
        self._matrix = solver.matrix
        self.findings = with_overrides(files, options, self._matrix)
        """What the files say, once the request has had its say."""
        self._options = parse_options(options, self._matrix)
        self._pythons = [self._options.python] if self._options.python else self._allowed_pythons()
        self.dependencies = cache(self._dependencies)

    def run(self, kept: Environment | None = None) -> Match:
        """Find the plan. The releases and the Python of `kept` stay if they can."""
        if kept:
            with suppress(ResolutionError):
                return self._strict_or_lenient(kept)
        try:
            return self._strict_or_lenient(None)
        except ResolutionError as refusal:
            if match := self._without_helpers(refusal):
                return match
            raise

    def _without_helpers(self, refusal: ResolutionError) -> Match | None:
        """Plan without what a file lists for a GPU beside its framework, such as a CuPy that cannot share the CUDA."""
        with suppress(ResolutionError):
            lines = self.dependencies(None).frameworks
            helpers = [line for line in lines if self._matrix.frameworks[line.framework].needs_gpu]
            has_primary = any(line.framework in self._matrix.primary for line in lines)
            if helpers and has_primary and not any(line.entry.typed for line in helpers):
                without = (*self.options.without, *dict.fromkeys(line.entry.name for line in helpers))
                match = self.with_request_options(replace(self.options, without=without)).run()
                warning = f"{helpers[0].entry.location} is left out: {refusal.message.rstrip('.')}."
                return match._replace(plan=replace(match.plan, warnings=(warning, *match.plan.warnings)))
        return None

    def with_request_options(self, options: Options) -> "FileSearch":
        """Return the search for another request over the same files."""
        return FileSearch(options, self.files, self.solver)

    def allows_python(self, python: str) -> bool:
        if self._options.python:
            return python == self._options.python
        return bool(pythons.allowed(self.findings.entries, [python]))

    def read(self, python: str | None, *, lenient: bool = False) -> tuple[Request, Dependencies]:
        """Return what is asked for under one Python. A lenient reading drops what may give way over CUDA."""
        options, dependencies = self.options, self.dependencies(python)
        hint = None if asks_for_cpu(options) else dependencies.device
        cuda = hint.cuda if hint and not self._options.cuda else None
        if lenient and hint and hint.rank == devices.PINNED:
            dependencies = _only_framework_of(hint, dependencies)
        elif lenient:
            cuda = None

        specs = (*options.specs, *dict.fromkeys(line.package + line.versions for line in dependencies.frameworks))
        if not specs:
            raise self._no_framework()
        whole = replace(
            options,
            specs=specs,
            gpu=options.gpu or bool(hint and hint.gpu),
            python=options.python or python,
            cuda=options.cuda or cuda,
        )
        needed = [name for entry in dependencies.packages if not entry.constraint for name in debian_needs(entry)]
        extras = replace(dependencies.extras, apt=tuple(sorted({*options.apt, *self.files.debian, *needed})))
        return parse_request(whole, self._matrix, extras), dependencies

    def _strict_or_lenient(self, kept: Environment | None) -> Match:
        try:
            return self._best_python(kept, lenient=False)
        except ResolutionError as refusal:
            hint = self.dependencies(None).device
            pinned = hint and hint.rank == devices.PINNED
            if pinned and refusal.topic != "cuda":
                raise
            try:
                match = self._best_python(kept, lenient=True)
            except ResolutionError as still:
                raise (refusal if pinned else still) from None
            return _gave_way(match, refusal)

    def _best_python(self, kept: Environment | None, *, lenient: bool) -> Match:
        def attempt(python: str | None) -> Match:
            request, dependencies = self.read(python, lenient=lenient)
            request = _keeping(request, kept)
            if request.gpu and not request.cuda and (cuda := devices.cuda_of_wheels(dependencies.packages)):
                with suppress(ResolutionError):
                    return Match(self.solver.solve(replace(request, cuda=cuda)), dependencies)
            return Match(self.solver.solve(request), dependencies)

        if len(self._pythons) == 1:
            return attempt(self._pythons[0])

        # The kept Python first, then those for which the fewest pins lack wheels, newest first.
        entries = self.findings.entries
        lacking = {python: len(pythons.without_wheels(entries, python)) for python in self._pythons}
        newest_first = self._pythons[::-1]
        kept_python = kept.python if kept else None
        order = sorted(newest_first, key=lambda python: (python != kept_python, lacking[python]))
        try:
            usual = attempt(None).plan.environment.python
        except ResolutionError:
            if not any(entry.marker for entry in entries):
                raise
        else:
            # On a Python later than the usual one, the framework's compiler does not run.
            order.sort(key=lambda python: (python != kept_python, lacking[python], numbers(python) > numbers(usual)))
            if not kept and lacking.get(usual) == lacking[order[0]]:
                order.insert(0, usual)

        refusals = []
        for python in order:
            try:
                match = attempt(python)
            except ResolutionError as refusal:
                refusals.append(refusal)
                continue
            if python == kept_python:
                return match
            as_good = [other for other in order if lacking[other] == lacking[python]]
            for older in self._settled_pythons(match.plan, as_good):
                with suppress(ResolutionError):
                    settled = attempt(older)
                    if settled.plan.environment.has_stack_of(match.plan.environment):
                        return settled
            return match
        raise next((refusal for refusal in refusals if not isinstance(refusal, NoWheelForPython)), refusals[0])

    def _settled_pythons(self, plan: Plan, options: list[str]) -> list[str]:
        """Return earlier Pythons to prefer, if the plan's was still new when its frameworks came out."""
        if not (self.options.files and plan.request.user_packages.packages):
            return []
        day = max(
            release.date
            for framework in plan.environment.frameworks
            for release in self._matrix.frameworks[framework.name].releases
            if release.version == framework.version
        )
        every = self._matrix.pythons
        settled = [at for at, python in enumerate(every) if pythons.is_settled(python, day)] or [0]
        return [python for python in every[settled[-1] : every.index(plan.environment.python)] if python in options]

    def _dependencies(self, python: str | None) -> Dependencies:
        python, for_cpu = python or self._pythons[-1], asks_for_cpu(self.options)
        return interpret(self.findings, self._matrix, python, self._options.specs, for_cpu=for_cpu)

    def _allowed_pythons(self) -> list[str]:
        """Return the Pythons that the files allow. If envbuild has none of them, one for the solver to refuse."""
        entries = self.findings.entries
        found = pythons.allowed(entries, self._matrix.pythons) or pythons.allowed(entries, pythons.EVERY_PYTHON)[:1]
        if not found:
            lines = listing(entry.location for entry in entries if entry.name == "python")
            raise Conflict(f"No Python satisfies these lines:{lines}\nChange one of them, or override with --python.")
        return found

    def _no_framework(self) -> BadInput:
        where = " and ".join(map(str, self.options.files)) or "the request"
        names = ", ".join(name for name, framework in self._matrix.frameworks.items() if not framework.toolkit)
        message = f"Found none of {names} in {where}. Add a spec, such as torch or tf==2.9."
        if toolkit := next((name for name, one in self._matrix.frameworks.items() if one.toolkit), None):
            message += f" The spec {toolkit} gives CUDA alone."
        if groups := self.findings.skipped_groups:
            message += f' It may be in an optional group: -f "{groups[0]}" takes it.'
        return BadInput(message)


def asks_for_cpu(options: Options) -> bool:
    """Whether the request itself asks for the CPU, by its option or by a spec such as `tensorflow-cpu`."""
    return options.cpu or any("cpu" in spec.lower() for spec in options.specs)


def debian_needs(entry: Dependency) -> list[str]:
    return str(known()["apt"].get(entry.name, "")).split()


def _keeping(request: Request, kept: Environment | None) -> Request:
    """Narrow each spec to the kept release, where it admits that."""
    if not kept:
        return request
    versions = {framework.name: framework.version for framework in kept.frameworks}
    specs = []
    for spec in request.specs:
        version = versions.get(spec.framework)
        admitted = version is not None and version in SpecifierSet(spec.versions)
        specs.append(spec._replace(versions=f"=={version}") if admitted else spec)
    return replace(request, specs=tuple(specs))


def _only_framework_of(hint: devices.Hint, dependencies: Dependencies) -> Dependencies:
    """Leave out the frameworks that the file asks no GPU for. Its author cannot have had them on one."""
    main = {line.framework for line in dependencies.frameworks if _asks_for_gpu(line.entry)}
    others = [line for line in dependencies.frameworks if line.framework not in main]
    if not main or any(line.entry.typed for line in others):
        return dependencies
    reason = f"it cannot share CUDA {hint.cuda} with {hint.location.text}; --cpu installs both"
    return replace(
        dependencies,
        frameworks=tuple(line for line in dependencies.frameworks if line not in others),
        left_out=(*(Note(line.entry.location, reason) for line in others), *dependencies.left_out),
    )


def _asks_for_gpu(entry: Dependency) -> bool:
    return any(hint.gpu for hint in devices.hints([entry], [], {}))


def _gave_way(match: Match, refusal: ResolutionError) -> Match:
    """Add the warning that the files' CUDA, or one of their frameworks, gave way."""
    hint, environment = match.dependencies.device, match.plan.environment
    assert hint and environment.gpu
    cause = refusal.message.rstrip(".")
    if hint.rank == devices.PINNED:
        warning = f"{cause}, so the plan has only {environment.title}."
    else:
        warning = f"{hint.location} asks for CUDA {hint.cuda}, but {cause}. The plan has CUDA {environment.gpu.cuda}."
    return match._replace(plan=replace(match.plan, warnings=(warning, *match.plan.warnings)))
