"""The plan for a request that has files or packages, with its reasons told in terms of the user's own lines."""

from collections.abc import Iterator
from dataclasses import replace

from envbuild.errors import BadInput, ResolutionError
from envbuild.matrix import Matrix
from envbuild.model.environment import Environment
from envbuild.model.location import Note
from envbuild.model.options import OPTIONS, Options
from envbuild.model.plan import PackageLine, Plan, Reason
from envbuild.project.readers import pythons
from envbuild.project.readers.devices import Hint
from envbuild.project.readers.findings import DependencyFiles
from envbuild.resolver.file_errors import blame_lines, with_files
from envbuild.resolver.file_search import FileSearch, Match, debian_needs
from envbuild.resolver.parse import parse_options
from envbuild.resolver.solver import FrameworkSolver


def plan_from_files(
    options: Options, files: DependencyFiles, solver: FrameworkSolver, kept: Environment | None
) -> Plan:
    search = FileSearch(options, files, solver)
    try:
        match = search.run(kept)
    except ResolutionError as refusal:
        raise blame_lines(refusal, search) from None
    plan, dependencies = match
    python = plan.environment.python

    why = [Reason("input", text) for text in _why_files(match, options)]
    why += [Reason("python", _why_python(match, search)) if reason.topic == "python" else reason for reason in plan.why]
    why += [Reason("packages", text) for text in _why_apt(match)]
    warnings = [
        f"{entry.location}: {entry.requirement} has no wheel for Python {python}, and may not build. Loosen the pin."
        for entry in pythons.without_wheels(dependencies.packages, python)
        if not entry.constraint
    ]
    own = [one for one in search.findings.local_packages if one.package in plan.lock_spec.user_packages.local_packages]
    why += [
        Reason("packages", f"{one.package.name} is built from the directory `{one.package.directory}`.") for one in own
    ]
    named = [one.package.name for one in own if one.entry.typed and one.entry.location.text in options.packages]
    return replace(
        plan,
        lock_spec=replace(plan.lock_spec, named=(*plan.lock_spec.named, *named)),
        options=options,
        why=tuple(why),
        warnings=(*plan.warnings, *warnings),
        alternatives=with_files(plan.alternatives, search),
        left_out=dependencies.left_out,
        changed=(*dependencies.changed, *_overridden(match, search)),
        package_lines=tuple(
            PackageLine(entry.name, entry.requirement, entry.location) for entry in dependencies.packages
        ),
    )


def check_project_lines(options: Options, matrix: Matrix) -> None:
    """Check each value of a project file by itself, so that a mistake is told with its line."""
    for (name, value), location in options.locations.items():
        option = OPTIONS[name]
        if option.kind == "switch" or option.is_path or value not in options.values(name):
            continue
        alone = Options(**{name: (value,) if option.kind == "list" else value})  # type: ignore[arg-type]
        try:
            parse_options(alone, matrix)
        except BadInput as error:
            raise BadInput.at(location, error.message) from None


def _why_files(match: Match, options: Options) -> Iterator[str]:
    said: dict[str, list[str]] = {}
    seen = set()
    for line in sorted(match.dependencies.frameworks, key=lambda line: not line.versions):
        location = line.entry.location
        if line.package not in seen and location.line and not line.entry.typed:
            said.setdefault(location.file, []).append(f"{line.package}{line.versions} (line {location.line})")
        seen.add(line.package)
    hint, gpu = match.dependencies.device, match.plan.request.gpu
    if hint and hint.location.line and hint.gpu == gpu:
        said.setdefault(hint.location.file, []).append(f"{_device(hint)} (line {hint.location.line})")

    for file, parts in said.items():
        yield f"{file} asks for {', '.join(dict.fromkeys(parts))}."
    if options.files and not (gpu or hint or options.cpu or options.locations):
        yield "For the CPU, since no line asks for a GPU. --gpu does."


def _device(hint: Hint) -> str:
    if hint.cuda:
        return f"CUDA {hint.cuda}"
    return "a GPU" if hint.gpu else "the CPU"


def _why_python(match: Match, search: FileSearch) -> str:
    python = match.plan.environment.python
    if search.options.python:
        return f"Python {python}: as asked."
    entries = search.findings.entries
    lines = " and ".join(dict.fromkeys(str(entry.location) for entry in entries if entry.name == "python"))
    if pythons.allowed(entries, pythons.EVERY_PYTHON) == [python]:
        return f"Python {python}: as {lines} asks."
    following = pythons.EVERY_PYTHON[pythons.EVERY_PYTHON.index(python) + 1]
    if pins := pythons.without_wheels(match.dependencies.packages, following):
        return f"Python {python}: {pins[0].requirement} has no wheel for a later one."
    within = f" among those that {lines} allows" if lines else ""
    return f"Python {python}: the best served by wheels in its day{within}. --python chooses another."


def _why_apt(match: Match) -> Iterator[str]:
    needs = {entry.name: debian_needs(entry) for entry in match.dependencies.packages if not entry.constraint}
    for name, packages in sorted(needs.items()):
        if packages:
            yield f"{name} cannot be imported without {' and '.join(packages)}."


def _overridden(match: Match, search: FileSearch) -> Iterator[Note]:
    """Yield the lines about Python and the device that the request's own options have set aside."""
    environment, hint = match.plan.environment, match.dependencies.device
    for entry in search.findings.entries:
        if entry.name == "python" and not pythons.allowed([entry], [environment.python]):
            yield Note(entry.location, f"the request asks for Python {environment.python}")
    if hint and hint.gpu != bool(environment.gpu):
        yield Note(hint.location, f"the request asks for a {'GPU' if environment.gpu else 'CPU'} image")
    elif hint and hint.cuda and not f"{environment.cuda}.".startswith(f"{hint.cuda}."):
        yield Note(hint.location, f"the plan has CUDA {environment.cuda}")
