"""Selects the files that the `copy` option puts into an image."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from envbuild.errors import BadInput
from envbuild.model.location import one_line
from envbuild.project.files.listing import ExclusionReason, FileSelection, ListedFile, ProjectFiles, start_of

MAX_FILES = 100_000
MAX_BYTES = 100 * 10**6

_LARGEST_SHOWN = 5


def select(project: ProjectFiles, paths: Sequence[Path]) -> FileSelection:
    """Select the files in `paths`, which must be inside the project. Ignore rules never exclude a path itself."""
    if not paths:
        return FileSelection()
    project = project.view()
    named = [project.entries_along(path) for path in sorted({_resolve_inside(path, project.root) for path in paths})]
    named_files = {entry.name: entry.size for *_, entry in named if entry.kind != "directory"}
    found: dict[PurePosixPath, int] = {}
    forced = set(named_files)
    for entries in (entries for entries in named if entries[-1].kind == "directory"):
        is_empty, lifted = True, {reason for entry in entries[1:] for reason in project.ignore_reasons(entry)}
        for file in project.walk(entries[-1], lifted=lifted):
            found[file.name], is_empty = file.size, False
            if "dockerignore" in lifted:
                forced.add(file.name)
            if len(found) > MAX_FILES:
                raise _too_large(found, f"over {MAX_FILES} files")
        if is_empty:
            raise BadInput(
                f"`copy` finds nothing in {entries[-1].path}: every file there is ignored, hidden or secret. Name "
                "the files themselves to copy them."
            )
    found = {name: size for name, size in found.items() if name not in named_files}
    if sum(found.values()) > MAX_BYTES:
        raise _too_large(found, f"{_megabytes(sum(found.values()))}, and the limit is {_megabytes(MAX_BYTES)}")
    sizes, left_out = found | named_files, _left_out(project, named)
    return FileSelection(
        sizes=dict(sorted(sizes.items())),
        left_out={name: reason for name, reason in sorted(left_out.items()) if name not in sizes},
        named_secrets=[
            entry.name
            for *_, entry in named
            if entry.parts and (entry.parts[-1] == ".git" or project.is_secret(entry, start_of(entry)))
        ],
        forced=forced,
    )


def _left_out(project: ProjectFiles, named: Sequence[Sequence[ListedFile]]) -> dict[PurePosixPath, ExclusionReason]:
    """Return the skipped entries. A skipped directory that contains a named path is replaced by its other entries."""
    skipped = dict(project.left_out)
    targets = {entry.parts for *_, entry in named}
    directories = {entry.parts: entry for entries in named for entry in entries[:-1] if entry.parts not in targets}
    for parts, directory in sorted(directories.items()):
        if reason := skipped.pop(parts, None):
            skipped |= {(*parts, child): reason for child in directory.children}
    return {PurePosixPath(*parts): reason for parts, reason in skipped.items() if parts not in targets}


def _resolve_inside(path: Path, root: Path) -> Path:
    """Return the absolute form of a path to copy, which must be inside `root`. A link is not followed."""
    if not (path.exists() and (path.is_dir() or path.is_file())) and not path.is_symlink():
        raise BadInput(f"`copy` names {path}, and there is no such file or directory. Fix the path.")
    is_link = path.is_symlink() and path.resolve() != root
    resolved = path.parent.resolve() / path.name if is_link else path.resolve()
    if not resolved.is_relative_to(root):
        raise BadInput(f"`copy` names {path}, which is outside {root}. Move it in, or mount it where the job runs.")
    if resolved in (Path.home(), Path(resolved.anchor)):
        raise BadInput(
            f"{resolved} is a home or root directory, not one project. Go into the project's directory, or name "
            "the files to copy."
        )
    return resolved


def _too_large(sizes: dict[PurePosixPath, int], amount: str) -> BadInput:
    largest = sorted(sizes, key=lambda name: (-sizes[name], name))[:_LARGEST_SHOWN]
    rows = "".join(f"\n  {_megabytes(sizes[name]):>10}  {one_line(str(name))}" for name in largest)
    return BadInput(
        f"`copy` finds {amount}. The largest files are:{rows}\nList what the job does not need in .dockerignore. "
        "To include a large file anyway, name that file itself in `copy`."
    )


def _megabytes(size: int) -> str:
    return f"{size / 1e6:.1f} MB"
