"""Finds a directory's dependency files, and passes each file to the reader for its format."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.model.location import Location, Note
from envbuild.model.options import Options
from envbuild.project.readers import scripts, tool_locks
from envbuild.project.readers.conda import read_environment
from envbuild.project.readers.file_cache import FileCache
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.install_commands import Instructions
from envbuild.project.readers.known import debian_name
from envbuild.project.readers.pip_entry import add_requirement
from envbuild.project.readers.pipfile import read_pipfile
from envbuild.project.readers.pyproject import DeviceGroup, PyprojectReader
from envbuild.project.readers.requirements import RequirementsReader
from envbuild.project.readers.setup_cfg import read_setup_cfg
from envbuild.project.readers.setup_py import read_setup_py
from envbuild.project.readers.text import split_groups

_UNSUPPORTED_FILES = {
    r".*\.lock\.json|envbuild\.lock": "If it is an envbuild lock, pass it with --lock.",
    r".*\.(ipynb|md)|(?!setup).*\.py": "To detect dependencies from code and a README, run `envbuild init`.",
    r"pixi\.(toml|lock)": "pixi's files are not read. Convert them with `pixi workspace export conda-environment`.",
}
# The most informative first. An environment.yml also gives Python and CUDA, and often includes requirements.txt.
_USUAL_NAMES = (
    "uv.lock",
    "poetry.lock",
    "pdm.lock",
    "pylock.toml",
    "Pipfile.lock",
    "environment.y*ml",
    "requirements.txt",
    "pyproject.toml",
    "Pipfile",
    "requirements.in",
    "*env*.y*ml",
    "*conda*.y*ml",
    "*equirement*.txt",
    "*equirement*.y*ml",
    "requirements/*.txt",
    "setup.cfg",
    "setup.py",
)


def read_files(
    options: Options,
    *,
    within: Path | None = None,
    file_cache: FileCache | None = None,
    without_directories: str | None = None,
) -> DependencyFiles:
    """Read the dependency files and the local packages that the options name.

    If `within` is given, the files are untrusted, and may not refer to anything on this machine outside that directory.
    Calls that share a `file_cache` open each file only once. If `without_directories` is given, lines that name a local
    package are left out, with that text as the reason.
    """
    findings = DependencyFiles(within=within, file_cache=file_cache or FileCache(), platform=options.platform)
    for given in options.files:
        path, groups = split_groups(given)
        _check_supported(path)
        count = findings.count
        try:
            known = _read(findings, path, groups, options)
        except (AttributeError, KeyError, TypeError, RecursionError):
            # The tables can be malformed in many ways, and the tool that owns the file explains them best.
            raise BadInput(
                f"{path} has a dependency table of the wrong shape, such as a number in place of text. Check the "
                "file with its own tool, such as uv or Poetry."
            ) from None
        if unknown := [group for group in groups if group not in known]:
            advice = f"It has {', '.join(known)}." if known else "Leave the brackets out."
            raise BadInput(f"{path} has no optional group named {unknown[0]}. {advice}")
        if findings.count == count and findings.file_cache.text(path).strip():
            findings.leave_out(Location(str(path)), "envbuild found no dependencies in this file")
    _note_unread_locks(findings, [split_groups(given)[0] for given in options.files])

    if without_directories:
        findings.left_out += [Note(entry.location, without_directories) for entry in findings.paths]
        findings.paths = []
    typed = DependencyFiles(platform=options.platform)
    for name in ("packages", "also"):
        for text in options.values(name):
            add_requirement(typed, Dependency(options.location(name, text), "", typed=True), text.strip())
    findings.paths[:0] = typed.paths
    if findings.paths:
        from envbuild.project.readers.local_packages import read_local_packages

        read_local_packages(findings, options)
    return findings


def usual_files(directory: Path) -> Iterator[Path]:
    """Yield the files in a directory that are named like dependency files, the most informative first."""
    found = (
        path for pattern in _USUAL_NAMES for path in sorted(directory.glob(pattern), key=lambda p: (len(p.name), p))
    )
    yield from (path for path in dict.fromkeys(found) if path.is_file() and not path.name.startswith("envbuild."))


def find_named(written: str, directories: list[Path]) -> Path | None:
    """Find the file that an install command names, by searching `directories`.

    Leading directories are dropped until a file matches, because a Dockerfile may call it /app/requirements.txt.
    """
    parts = [part for part in written.split("/") if part not in ("", ".", "..")]
    paths = (directory.joinpath(*parts[start:]) for start in range(len(parts)) for directory in directories)
    return next((path for path in paths if os.path.isfile(path)), None)  # noqa: PTH113  (no error on a long name)


def _note_unread_locks(findings: DependencyFiles, paths: list[Path]) -> None:
    """Add a note for each uv, Poetry, PDM or Pipenv lock that is next to one of the files and was not read."""
    for path in paths:
        locks = tool_locks.locks_of(path)
        if locks and not {lock.resolve() for lock in locks} & {other.resolve() for other in paths}:
            reason = f"the versions in this lock file are not used; to use them, pass it in place of {path.name}"
            findings.leave_out(Location(str(locks[0])), reason)


def _check_supported(path: Path) -> None:
    if path.is_dir():
        example = next(usual_files(path), path / "requirements.txt")
        raise BadInput(f"{path} is a directory. Give a file in it, as in -f {example}.")
    for pattern, advice in _UNSUPPORTED_FILES.items():
        if re.fullmatch(pattern, path.name.lower()):
            raise BadInput(f"{path} is not a dependency file, such as requirements.txt or pyproject.toml. {advice}")


def _read(findings: DependencyFiles, path: Path, groups: tuple[str, ...], options: Options) -> list[str]:
    """Read one file, and return the names of its optional groups."""
    findings.check_within(path)
    name = path.name.lower()
    if tool_locks.NAMES.fullmatch(name):
        project = tool_locks.project_of(path)
        known = []
        if project:
            findings.group_files[str(project)] = str(path)
            known = _read(findings, project, groups, options)
        tool_locks.read_tool_lock(findings, path)
        return known
    if name.endswith(".py"):
        return read_setup_py(findings, path, groups)
    if name.endswith(".cfg"):
        return read_setup_cfg(findings, path, groups)
    if name.endswith(".toml") or "pipfile" in name:
        toml = findings.file_cache.toml(path)
        if "pipfile" in name or "packages" in toml.document:
            return read_pipfile(findings, toml, groups)
        return PyprojectReader(findings, toml).read(groups, DeviceGroup(options.cpu, options.cuda))
    if scripts.is_script(path):
        _add_instructions(
            findings,
            scripts.read_script(path, findings.file_cache, findings.platform),
            [options.project_directory, path.parent],
        )
    elif name.endswith((".yml", ".yaml", ".yml.txt")):
        read_environment(findings, path)
    else:
        RequirementsReader(findings).read(path)
    return []


def _add_instructions(findings: DependencyFiles, instructions: Instructions, directories: list[Path]) -> None:
    """Add the packages that a script installs. If it pins a package twice, the last pin wins, as it would when run."""
    installed = instructions.findings
    pinned_by = {entry.name: entry.location for entry in installed.entries if entry.versions}
    for entry in installed.entries:
        location = (
            replace(entry.location, text=entry.requirement) if " install" in entry.location.text else entry.location
        )
        if entry.versions and entry.location != pinned_by[entry.name]:
            findings.leave_out(location, f"a later line installs another version of {entry.name}")
        else:
            findings.add(replace(entry, location=location))
    findings.indexes |= installed.indexes
    findings.changed += installed.changed
    for note in [*installed.left_out, *instructions.unread]:
        findings.leave_out(note.location, note.reason)
    for entry in installed.paths:
        findings.leave_out(entry.location, f"{entry.url} is a local path; --with ./DIRECTORY installs a local package")
    for entry in instructions.elsewhere:
        findings.leave_out(
            entry.location,
            f"{entry.name} comes from a custom index; list the package and the index in a requirements file",
        )
    for index, location in instructions.files_elsewhere:
        findings.leave_out(replace(location, text=index), "this index is not used; add it to the requirements file")
    for name, location in installed.debian.items():
        if debian_package := debian_name(name):
            findings.debian[debian_package] = location
        else:
            findings.leave_out(
                replace(location, text=name),
                "a training job rarely needs this system package; add it with --apt, --tools or --devel",
            )
    for written, location in instructions.files:
        if not (path := find_named(written, directories)):
            findings.leave_out(location, f"the file {written} was not found")
        elif path.suffix in (".yml", ".yaml"):
            read_environment(findings, path)
        else:
            RequirementsReader(findings).read(path)
