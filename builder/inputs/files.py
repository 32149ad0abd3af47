"""Reading a dependency file of any kind, and finding those of a folder."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from builder.errors import BadInput
from builder.inputs import scripts, tool_locks
from builder.inputs.commands import Instructions
from builder.inputs.conda import read_environment
from builder.inputs.findings import Entry, Findings
from builder.inputs.known import debian_name
from builder.inputs.pip_entry import add_requirement
from builder.inputs.pipfile import read_pipfile
from builder.inputs.pyproject import Device, Pyproject
from builder.inputs.requirements import Requirements
from builder.inputs.setup_cfg import read_setup_cfg
from builder.inputs.setup_py import read_setup_py
from builder.inputs.text import Toml, read_text, split_groups
from builder.place import Note, Place
from builder.request import Request

_UNREAD = {
    r".*\.lock\.json|envbuild\.lock": "If it is envbuild's own lock, give it with --lock.",
    r".*\.(ipynb|md)|(?!setup).*\.py": "`envbuild init` reads a directory's code and its README.",
    r"pixi\.(toml|lock)": "pixi's files are not read. `pixi workspace export conda-environment` writes one that is.",
}
# Most telling first. An environment.yml also gives Python and CUDA, and often includes the requirements.
_USUAL = (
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


def read_files(request: Request, *, within: Path | None = None, without_folders: str | None = None) -> Findings:
    """Read a request's dependency files. With `within`, they may name nothing on this machine outside that folder.

    `without_folders` is a reason to leave out those of their lines that name a folder.
    """
    findings, device = Findings(within=within), Device(request.cpu, request.cuda)
    for given in request.files:
        path, groups = split_groups(given)
        _check_kind(path)
        count = findings.count
        try:
            known = _read(findings, path, groups, device)
        except (AttributeError, KeyError, TypeError, RecursionError):
            # The tools' tables have a dozen shapes, and each tool explains its own mistakes best.
            raise BadInput(
                f"{path} has a dependency table of the wrong shape, such as a number in place of text. "
                "Check it with the tool that it is written for."
            ) from None
        if unknown := [group for group in groups if group not in known]:
            has = f"It has {', '.join(known)}." if known else "Leave the brackets out."
            raise BadInput(f"{path} has no optional group named {unknown[0]}. {has}")
        if findings.count == count and read_text(path).strip():
            findings.leave_out(Place(str(path)), "envbuild found no dependencies in this file")
    _note_unread_locks(findings, [split_groups(given)[0] for given in request.files])

    if without_folders:
        findings.left_out += [Note(entry.place, without_folders) for entry in findings.paths]
        findings.paths = []
    typed = Findings()
    for name in ("packages", "also"):
        for text in request.values(name):
            add_requirement(typed, Entry(request.place(name, text), "", typed=True), text.strip())
    findings.paths[:0] = typed.paths
    if findings.paths:
        from builder.inputs.own import read_own_packages

        read_own_packages(findings, request.folder, device)
    return findings


def usual_files(folder: Path) -> Iterator[Path]:
    """Yield the files of a folder that are named like dependency files, the most telling first."""
    found = (path for pattern in _USUAL for path in sorted(folder.glob(pattern), key=lambda p: (len(p.name), p)))
    yield from (path for path in dict.fromkeys(found) if path.is_file() and not path.name.startswith("envbuild."))


def find_named(written: str, folders: list[Path]) -> Path | None:
    """Find a file that a command names. Its first folders may be those of a copy, as in /app/requirements.txt."""
    parts = [part for part in written.split("/") if part not in ("", ".", "..")]
    paths = (folder.joinpath(*parts[start:]) for start in range(len(parts)) for folder in folders)
    return next((path for path in paths if os.path.isfile(path)), None)  # noqa: PTH113  (it may be too long)


def _note_unread_locks(findings: Findings, paths: list[Path]) -> None:
    """Name the lock of uv, Poetry, PDM or Pipenv that lies beside a file and is not among the files."""
    for path in paths:
        locks = tool_locks.locks_of(path)
        if locks and not {lock.resolve() for lock in locks} & {other.resolve() for other in paths}:
            reason = f"its versions are not taken; to take them, give it in place of {path.name}"
            findings.leave_out(Place(str(locks[0])), reason)


def _check_kind(path: Path) -> None:
    if path.is_dir():
        example = next(usual_files(path), path / "requirements.txt")
        raise BadInput(f"{path} is a directory. Give a file in it, as in -f {example}.")
    for pattern, advice in _UNREAD.items():
        if re.fullmatch(pattern, path.name.lower()):
            raise BadInput(f"{path} is not a dependency file, such as requirements.txt or pyproject.toml. {advice}")


def _read(findings: Findings, path: Path, groups: tuple[str, ...], device: Device) -> list[str]:
    """Read one file, and return the names of its optional groups."""
    findings.check_within(path)
    name = path.name.lower()
    if tool_locks.NAMES.fullmatch(name):
        project = tool_locks.project_of(path)
        known = []
        if project:
            findings.group_files[str(project)] = str(path)
            known = _read(findings, project, groups, device)
        tool_locks.read_tool_lock(findings, path)
        return known
    if name.endswith(".py"):
        return read_setup_py(findings, path, groups)
    if name.endswith(".cfg"):
        return read_setup_cfg(findings, path, groups)
    if name.endswith(".toml") or "pipfile" in name:
        toml = Toml(read_text(path), str(path))
        if "pipfile" in name or "packages" in toml.document:
            return read_pipfile(findings, toml, groups)
        return Pyproject(findings, toml).read(groups, device)
    if scripts.is_script(path):
        _add_instructions(findings, scripts.read_script(path), path.parent)
    elif name.endswith((".yml", ".yaml", ".yml.txt")):
        read_environment(findings, path)
    else:
        Requirements(findings).read(path)
    return []


def _add_instructions(findings: Findings, instructions: Instructions, folder: Path) -> None:
    """Add what a script installs. Of several commands for one package the last counts, as it does when they run."""
    stated = instructions.findings
    pinned_by = {entry.name: entry.place for entry in stated.entries if entry.versions}
    for entry in stated.entries:
        place = replace(entry.place, text=entry.requirement) if " install" in entry.place.text else entry.place
        if entry.versions and entry.place != pinned_by[entry.name]:
            findings.leave_out(place, f"a later line installs another {entry.name} over it")
        else:
            findings.add(replace(entry, place=place))
    findings.indexes |= stated.indexes
    findings.changed += stated.changed
    for note in [*stated.left_out, *instructions.unread]:
        findings.leave_out(note.place, note.reason)
    for entry in stated.paths:
        findings.leave_out(entry.place, f"{entry.url} is a local path; --with ./DIRECTORY installs a local package")
    for entry in instructions.elsewhere:
        findings.leave_out(entry.place, f"{entry.name} comes from an index; name both in a requirements file")
    for index, place in instructions.files_elsewhere:
        findings.leave_out(replace(place, text=index), "this index is not used; add it to the requirements file")
    for name, place in stated.debian.items():
        if ours := debian_name(name):
            findings.debian[ours] = place
        else:
            findings.leave_out(replace(place, text=name), "a job rarely needs it; --apt, --tools or --devel adds it")
    for written, place in instructions.files:
        if not (path := find_named(written, [Path(), folder])):
            findings.leave_out(place, f"{written} is not here")
        elif path.suffix in (".yml", ".yaml"):
            read_environment(findings, path)
        else:
            Requirements(findings).read(path)
