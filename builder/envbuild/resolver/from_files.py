"""Planning for options that include dependency files or added packages, with reasons that cite the user's lines."""

from collections.abc import Iterator
from dataclasses import replace

from envbuild.errors import BadInput, ResolutionError
from envbuild.matrix import Matrix
from envbuild.model.environment import Environment
from envbuild.model.location import Note
from envbuild.model.options import OPTIONS, Options
from envbuild.model.plan import PackageLine, Plan, Reason
from envbuild.project.readers import pythons
from envbuild.project.readers.devices import DeviceHint
from envbuild.project.readers.findings import DependencyFiles
from envbuild.resolver.file_errors import explain_with_lines, with_files
from envbuild.resolver.file_search import FilePlan, FileSearch, debian_needs
from envbuild.resolver.parse import parse_options
from envbuild.resolver.solver import FrameworkSolver


def plan_from_files(
    options: Options, files: DependencyFiles, solver: FrameworkSolver, kept: Environment | None
) -> Plan:
    search = FileSearch(options, files, solver)
    try:
        found = search.run(kept)
    except ResolutionError as error:
        raise explain_with_lines(error, search) from None
    plan, dependencies = found
    python = plan.environment.python

    why = [Reason("input", text) for text in _why_files(found, options)]
    why += [Reason("python", _why_python(found, search)) if reason.topic == "python" else reason for reason in plan.why]
    why += [Reason("packages", text) for text in _why_apt(found)]
    warnings = [
        f"{entry.location}: {entry.requirement} has no wheel for Python {python}, and may fail to build from source. "
        "Loosen the pin."
        for entry in pythons.without_wheels(dependencies.packages, python, options.platform)
        if not entry.constraint
    ]
    local_packages = [
        local
        for local in search.findings.local_packages
        if local.package in plan.lock_spec.user_packages.local_packages
    ]
    why += [
        Reason("packages", f"{local.package.name} is built from the directory `{local.package.directory}`.")
        for local in local_packages
    ]
    named = [
        local.package.name
        for local in local_packages
        if local.entry.typed and local.entry.location.text in options.packages
    ]
    return replace(
        plan,
        lock_spec=replace(plan.lock_spec, required=(*plan.lock_spec.required, *named)),
        options=options,
        file_cache=files.file_cache,
        why=tuple(why),
        warnings=(*plan.warnings, *warnings),
        alternatives=with_files(plan.alternatives, search),
        left_out=dependencies.left_out,
        changed=(*dependencies.changed, *_overridden(found, search)),
        package_lines=tuple(
            PackageLine(entry.name, entry.requirement, entry.location) for entry in dependencies.packages
        ),
    )


def check_project_lines(options: Options, matrix: Matrix) -> None:
    """Validate each value from envbuild.yaml separately, so that an error can name the line with the mistake."""
    for (name, value), location in options.locations.items():
        option = OPTIONS[name]
        if option.kind == "switch" or option.is_path or value not in options.values(name):
            continue
        alone = Options(**{name: (value,) if option.kind == "list" else value})  # type: ignore[arg-type]
        alone = replace(alone, allowed_secrets=options.allowed_secrets)
        try:
            parse_options(alone, matrix)
        except BadInput as error:
            raise BadInput.at(location, error.message) from None


def _why_files(found: FilePlan, options: Options) -> Iterator[str]:
    requested: dict[str, list[str]] = {}
    seen = set()
    for line in sorted(found.dependencies.frameworks, key=lambda line: not line.versions):
        location = line.entry.location
        if line.package not in seen and location.line and not line.entry.typed:
            requested.setdefault(location.file, []).append(f"{line.package}{line.versions} (line {location.line})")
        seen.add(line.package)
    hint, gpu = found.dependencies.device, found.plan.request.gpu
    if hint and hint.location.line and hint.gpu == gpu:
        requested.setdefault(hint.location.file, []).append(f"{_device(hint)} (line {hint.location.line})")

    for file, parts in requested.items():
        yield f"{file} asks for {', '.join(dict.fromkeys(parts))}."
    if options.files and not (gpu or hint or options.cpu or options.locations):
        yield "No line of your dependency files asks for a GPU."


def _device(hint: DeviceHint) -> str:
    if hint.cuda:
        return f"CUDA {hint.cuda}"
    return "a GPU" if hint.gpu else "the CPU"


def _why_python(found: FilePlan, search: FileSearch) -> str:
    python = found.plan.environment.python
    if search.options.python:
        return f"Python {python}: as requested."
    entries = search.findings.entries
    lines = " and ".join(dict.fromkeys(str(entry.location) for entry in entries if entry.name == "python"))
    if pythons.allowed(entries, pythons.EVERY_PYTHON, search.findings.platform) == [python]:
        return f"Python {python}: as required by {lines}."
    next_python = pythons.EVERY_PYTHON[pythons.EVERY_PYTHON.index(python) + 1]
    if pins := pythons.without_wheels(found.dependencies.packages, next_python, search.findings.platform):
        return f"Python {python}: {pins[0].requirement} has no wheel for a later version."
    within = f", among those allowed by {lines}" if lines else ""
    return (
        f"Python {python}: the version most likely to have wheels for your packages{within}. "
        "To choose another, use --python."
    )


def _why_apt(found: FilePlan) -> Iterator[str]:
    needs = {entry.name: debian_needs(entry) for entry in found.dependencies.packages if not entry.constraint}
    for name, packages in sorted(needs.items()):
        if packages:
            yield f"{name} cannot be imported without {' and '.join(packages)} from Debian."


def _overridden(found: FilePlan, search: FileSearch) -> Iterator[Note]:
    """Yield a note for each line whose Python, device or CUDA version the plan does not follow."""
    environment, hint = found.plan.environment, found.dependencies.device
    for entry in search.findings.entries:
        if entry.name == "python" and not pythons.allowed([entry], [environment.python], search.findings.platform):
            yield Note(entry.location, f"the request asks for Python {environment.python}")
    if hint and hint.gpu != bool(environment.gpu):
        yield Note(hint.location, f"the request asks for a {'GPU' if environment.gpu else 'CPU'} image")
    elif hint and hint.cuda and not f"{environment.cuda}.".startswith(f"{hint.cuda}."):
        yield Note(hint.location, f"the plan has CUDA {environment.cuda}")
