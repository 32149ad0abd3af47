"""Finds the local packages that lines such as `-e .` or `./submodules/x` name, and reads their requirements."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from envbuild.errors import BadInput
from envbuild.model.lock_spec import LocalPackage
from envbuild.model.options import Options
from envbuild.model.setup_script import SetupScript
from envbuild.model.source import build_needs
from envbuild.project.files.package import is_package
from envbuild.project.readers.file_cache import FileCache
from envbuild.project.readers.findings import Dependency, DependencyFiles, LocalDependency
from envbuild.project.readers.pyproject import DeviceGroup, PyprojectReader
from envbuild.project.readers.setup_cfg import read_setup_cfg
from envbuild.project.readers.setup_py import read_setup_py

_MAX_PACKAGES = 50


def read_local_packages(findings: DependencyFiles, options: Options) -> None:
    """Add the packages in the directories that the files name. Each must be inside the project's directory."""
    root = options.project_directory.resolve()
    found: dict[Path, Dependency] = {}
    read: set[tuple[Path, tuple[str, ...]]] = set()
    for entry in findings.paths:  # the list grows when one package requires another
        try:
            directory = _directory_of(entry, root, options.directory, findings.file_cache)
            if (directory, entry.extras) not in read:
                read.add((directory, entry.extras))
                name = _add_requirements(findings, entry, directory, root=root, options=options)
                found.setdefault(directory, replace(entry, name=name))
        except BadInput as error:
            _report_failure(findings, entry, error)
        if len(found) > _MAX_PACKAGES:
            raise BadInput.at(
                entry.location, f"over {_MAX_PACKAGES} local packages are required up to this line. Merge some of them."
            )

    directories = {directory: directory.relative_to(root).as_posix() for directory in found}
    for directory, entry in found.items():
        try:
            if duplicate := next(
                (local.package for local in findings.local_packages if local.package.name == entry.name), None
            ):
                raise BadInput(
                    f"the package is named {entry.name}, as is the package in {duplicate.directory}. Rename one of "
                    "them."
                )
            findings.local_packages.append(
                LocalDependency(
                    entry,
                    _package(entry, root, directories[directory], list(directories.values()), findings.file_cache),
                )
            )
        except BadInput as error:
            _report_failure(findings, entry, error)


def _report_failure(findings: DependencyFiles, entry: Dependency, error: BadInput) -> None:
    """Raise an error for a package given with `--with`. For a line in a file, only note that it is left out."""
    if entry.typed:
        raise BadInput.at(entry.location, f"`{entry.location.text}` cannot be installed: {error.message}") from None
    findings.leave_out(entry.location, error.message.removesuffix("."))


def _directory_of(entry: Dependency, root: Path, working_directory: Path, file_cache: FileCache) -> Path:
    """Find the directory that a line names. Parent directories are tried too, since pip may have been run from one."""
    start = Path(entry.location.file).resolve().parent if entry.location.line else working_directory.resolve()
    starts = [start, *(parent for parent in start.parents if parent.is_relative_to(root))]
    if not entry.url:
        if member := next(
            filter(None, (_members(directory, file_cache).get(entry.name) for directory in starts)), None
        ):
            return _inside(member, root)
        raise BadInput(f"no member of the workspace is named {entry.name}.")
    with suppress(OSError, ValueError, RuntimeError):  # the path is too long, or invalid
        for directory in (start / entry.url for start in starts):
            if is_package(directory):
                return _inside(directory, root)
        if (start / entry.url).is_file():
            raise BadInput(
                "the path is a local file, which other machines would not have. Give its URL, or its source directory."
            )
        if (start / entry.url).is_dir() and not any((start / entry.url).iterdir()):
            raise BadInput(
                "the directory is empty. If it is a submodule, run `git submodule update --init --recursive`."
            )
    raise BadInput("the path is not a directory with a setup.py or pyproject.toml on this machine.")


def _inside(directory: Path, root: Path) -> Path:
    if not directory.resolve().is_relative_to(root):
        raise BadInput("the package is outside the project's directory. Move it inside, or give its git URL.")
    return directory.resolve()


def _members(directory: Path, file_cache: FileCache) -> dict[str, Path]:
    """Return the members of the uv workspace whose root is `directory`, by package name."""

    def setting(directory: Path, *keys: str) -> object:
        path = directory / "pyproject.toml"
        return file_cache.toml(path).get(*keys) if path.is_file() else None

    patterns = setting(directory, "tool", "uv", "workspace", "members")
    if not isinstance(patterns, list):
        return {}
    inside = [pattern for pattern in map(str, patterns) if pattern.strip("./") and not pattern.startswith(("/", ".."))]
    members = [directory, *(path for pattern in inside for path in sorted(directory.glob(pattern)))]
    return {canonicalize_name(str(setting(member, "project", "name"))): member for member in members}


def _add_requirements(
    findings: DependencyFiles, entry: Dependency, directory: Path, *, root: Path, options: Options
) -> str:
    """Add a local package's requirements to `findings`, and return the package's name."""
    declared = replace(findings.empty_copy(), within=root)
    start = options.directory.resolve()
    shown = options.directory / directory.relative_to(start) if directory.is_relative_to(start) else directory
    try:
        extras = list(_read_metadata(declared, shown, entry.extras, DeviceGroup(options.cpu, options.cuda)))
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise BadInput("the package's dependency table has the wrong shape. Check it with its build tool.") from None
    if unknown := [extra for extra in entry.extras if extra not in extras]:
        findings.change(entry.location, f"no extra named {unknown[0]} was found in the package's metadata")

    name = min(declared.own_names, default=entry.name) or _name_from(directory.relative_to(root).name)
    # A requirement on another workspace member means that member, not PyPI's unrelated package of the same name.
    parents = [parent for parent in directory.parents if parent.is_relative_to(root)]
    members = {member for parent in parents for member in _members(parent, findings.file_cache)}
    for requirement in declared.entries:
        if requirement.name in members and not requirement.url:
            findings.paths.append(replace(requirement, versions=""))
        elif requirement not in findings.entries:
            findings.add(replace(requirement, marker=_both(requirement.marker, entry.marker), owner=name))
    findings.paths += declared.paths
    findings.left_out += [note for note in declared.left_out if note not in findings.left_out]
    findings.changed += declared.changed
    findings.index_pins += declared.index_pins
    findings.indexes |= {url: location for url, location in declared.indexes.items() if url not in findings.indexes}
    findings.first_indexes += [url for url in declared.first_indexes if url not in findings.first_indexes]
    return name


def _read_metadata(
    declared: DependencyFiles, directory: Path, extras: tuple[str, ...], device: DeviceGroup
) -> Iterator[str]:
    """Read a package's pyproject.toml, setup.cfg and setup.py, and yield the names of its extras."""
    for path in (
        directory / name for name in ("pyproject.toml", "setup.cfg", "setup.py") if (directory / name).is_file()
    ):
        declared.check_within(path)
        if path.name == "setup.py":
            yield from read_setup_py(declared, path, extras)
        elif path.name == "setup.cfg":
            yield from read_setup_cfg(declared, path, extras)
        else:
            yield from PyprojectReader(declared, declared.file_cache.toml(path)).read(extras, device)


def _both(marker: str | None, other: str | None) -> str | None:
    return f"({marker}) and ({other})" if marker and other else marker or other


def _name_from(directory: str) -> str:
    """Choose a name for a package whose real name is computed at build time.

    The root package is called `project`, because the name of the checkout differs between machines.
    """
    with suppress(ValueError):
        return canonicalize_name(directory, validate=True)
    return "project"


def _package(
    entry: Dependency, root: Path, directory: str, directories: list[str], file_cache: FileCache
) -> LocalPackage:
    pyproject, setup_py = root / directory / "pyproject.toml", root / directory / "setup.py"
    settings = file_cache.toml(pyproject).document if pyproject.is_file() else {}
    script = file_cache.setup_script(setup_py) if setup_py.is_file() else SetupScript("")
    try:
        files = file_cache.package_files(root, directory, directories)
        return LocalPackage(entry.name, directory, build_needs(files, settings, script))
    except (ValueError, TypeError, AttributeError) as error:
        raise BadInput(f"{pyproject} has a [build-system] that cannot be read: {error}. Fix it.") from None
