"""Putting the sources of a project's own packages into the store."""

import tarfile
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from builder.checkout.kinds import stays_inside
from builder.checkout.modes import FileModes
from builder.events import SILENT, Reporter
from builder.model.lock import LockedFile
from builder.project.goal import Goal
from builder.store import tars
from builder.store.files import Store


class OwnSource(NamedTuple):
    """The files of one of the project's own packages."""

    name: str
    top: Path
    files: Sequence[PurePosixPath]

    def stored(self, store: Store) -> LockedFile:
        """Put the files into the cache as one archive, and return that archive."""
        path = store.put(tars.write(members(self.top, self.files, "code")))
        return LockedFile(self.name, "0", "project", "code.tar", size=path.stat().st_size, sha256=path.name)


def with_code(goal: Goal, store: Store, reporter: Reporter = SILENT, *, live: bool = False) -> Goal:
    """Return the goal with the current sources of its local packages. `live` means that the image is only for `run`."""
    if not (sources := own_sources(goal, reporter, live=live)):
        return goal
    if not live:
        check_shipped(goal, sources, (), store)
    return replace(goal, code={source.name: source.stored(store) for source in sources})


def own_sources(
    goal: Goal, reporter: Reporter = SILENT, *, live: bool = False, already_shown: Container[Path] = ()
) -> list[OwnSource]:
    """List the files of each local package, and report those that are left out."""
    if not (folders := goal.own_folders):
        return []
    from builder.checkout.package import select_package  # slow to load, and few projects need it
    from builder.checkout.report import left_out_lines

    sources = []
    for name, folder in folders.items():
        selection = select_package(
            goal.root, folder, folders.values(), shipped=not live, allowed_secrets=goal.allowed_secrets
        )
        top = (goal.root / folder).resolve()
        left_out = {file: why for file, why in selection.left_out.items() if top / file not in already_shown}
        for line in left_out_lines(f"Not in the package {name}", left_out):
            reporter.note(line)
        sources.append(OwnSource(name, top, list(selection.sizes)))
    return sources


def check_shipped(goal: Goal, sources: Iterable[OwnSource], copied: Iterable[Path], store: Store) -> None:
    """Raise BadInput if a local package or a `copied` file holds a credential."""
    from builder.project.scanning import refuse_credentials

    files = [path for path in copied if not path.is_symlink()]
    for source in sources:
        paths = (source.top / file for file in source.files)
        files += [path for path in paths if not (path.is_symlink() and stays_inside(path, source.top))]
    refuse_credentials(goal.root.resolve(), files, goal.allowed_secrets, store)


def members(
    top: Path, files: Iterable[PurePosixPath], place: str, *, keep_links: bool = False
) -> Iterator[tars.Member]:
    """Yield files of a folder for a tar file. A link out of it becomes its target, unless `keep_links`."""
    modes = FileModes(top)
    for file in files:
        path, info = top / file, tarfile.TarInfo(f"{place}/{file}")
        if path.is_symlink() and (keep_links or stays_inside(path, top)):
            info.type, info.linkname = tarfile.SYMTYPE, path.readlink().as_posix()
            yield info, None
            continue
        with path.open("rb") as content:
            info.size, info.mode = path.stat().st_size, modes.of(file)
            yield info, content
