"""The files that `copy` takes into an image."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from envbuild.errors import BadInput
from envbuild.model.location import one_line
from envbuild.project.files.listing import FileSelection, ListedFile, ProjectFiles, Reason, start_of

MOST_FILES = 100_000
MOST_BYTES = 100 * 10**6

_MOST_NAMED = 5


def select(project: ProjectFiles, paths: Sequence[Path]) -> FileSelection:
    """List the contents of these files and directories of the project. A named path is always taken."""
    if not paths:
        return FileSelection()
    project = project.view()
    named = [project.entries_along(path) for path in sorted({_inside(path, project.root) for path in paths})]
    asked = {entry.name: entry.size for *_, entry in named if entry.kind != "directory"}
    found: dict[PurePosixPath, int] = {}
    forced = set(asked)
    for entries in (entries for entries in named if entries[-1].kind == "directory"):
        is_empty, lifted = True, {reason for entry in entries[1:] for reason in project.ignore_reasons(entry)}
        for file in project.walk(entries[-1], lifted=lifted):
            found[file.name], is_empty = file.size, False
            if "dockerignore" in lifted:
                forced.add(file.name)
            if len(found) > MOST_FILES:
                raise _too_much(found, f"over {MOST_FILES} files")
        if is_empty:
            raise BadInput(
                f"`copy` finds nothing in {entries[-1].path} that is not ignored, hidden or secret. "
                "Name the files themselves."
            )
    found = {name: size for name, size in found.items() if name not in asked}
    if sum(found.values()) > MOST_BYTES:
        raise _too_much(found, f"{_megabytes(sum(found.values()))}, and the limit is {_megabytes(MOST_BYTES)}")
    sizes, left_out = found | asked, _left_out(project, named)
    return FileSelection(
        sizes=dict(sorted(sizes.items())),
        left_out={name: why for name, why in sorted(left_out.items()) if name not in sizes},
        named_secrets=[
            entry.name
            for *_, entry in named
            if entry.parts and (entry.parts[-1] == ".git" or project.is_secret(entry, start_of(entry)))
        ],
        forced=forced,
    )


def _left_out(project: ProjectFiles, named: Sequence[Sequence[ListedFile]]) -> dict[PurePosixPath, Reason]:
    """Return what was skipped. A skipped directory that leads to a named path is replaced by its other entries."""
    skipped = dict(project.left_out)
    targets = {entry.parts for *_, entry in named}
    directories = {entry.parts: entry for entries in named for entry in entries[:-1] if entry.parts not in targets}
    for parts, directory in sorted(directories.items()):
        if reason := skipped.pop(parts, None):
            skipped |= {(*parts, child): reason for child in directory.children}
    return {PurePosixPath(*parts): reason for parts, reason in skipped.items() if parts not in targets}


def _inside(path: Path, root: Path) -> Path:
    """Return a named path from the root of the disk. If it is itself a link, it stays one."""
    if not (path.exists() and (path.is_dir() or path.is_file())) and not path.is_symlink():
        raise BadInput(f"`copy` names {path}, and there is no such file or directory. Fix the path.")
    is_link = path.is_symlink() and path.resolve() != root
    whole = path.parent.resolve() / path.name if is_link else path.resolve()
    if not whole.is_relative_to(root):
        raise BadInput(f"`copy` names {path}, which is outside {root}. Move it in, or mount it where the job runs.")
    if whole in (Path.home(), Path(whole.anchor)):
        raise BadInput(f"{whole} is not one project. Go into its directory, or name the files to copy.")
    return whole


def _too_much(sizes: dict[PurePosixPath, int], amount: str) -> BadInput:
    largest = sorted(sizes, key=lambda name: (-sizes[name], name))[:_MOST_NAMED]
    rows = "".join(f"\n  {_megabytes(sizes[name]):>10}  {one_line(str(name))}" for name in largest)
    return BadInput(
        f"`copy` finds {amount}. The largest files are:{rows}\nName what the job does not need in .dockerignore. A "
        "large file that it does need is taken if `copy` names that file itself."
    )


def _megabytes(size: int) -> str:
    return f"{size / 1e6:.1f} MB"
