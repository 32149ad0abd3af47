"""Putting the sources of a project's own packages into the store."""

import tarfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from builder.checkout.kinds import stays_inside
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


def with_code(goal: Goal, store: Store, *, live: bool = False) -> Goal:
    """Return the goal with the current sources of its local packages. `live` means that the image is only for `run`."""
    code = {source.name: source.stored(store) for source in own_sources(goal)}
    return replace(goal, code=code) if code else goal


def own_sources(goal: Goal) -> list[OwnSource]:
    if not (folders := goal.own_folders):
        return []
    from builder.checkout.package import package_files  # slow to load, and few projects need it

    return [
        OwnSource(name, (goal.root / folder).resolve(), package_files(goal.root, folder, folders.values()))
        for name, folder in folders.items()
    ]


def members(
    top: Path, files: Iterable[PurePosixPath], place: str, *, keep_links: bool = False
) -> Iterator[tars.Member]:
    """Yield files of a folder for a tar file. A link out of it becomes its target, unless `keep_links`."""
    for file in files:
        path, info = top / file, tarfile.TarInfo(f"{place}/{file}")
        if path.is_symlink() and (keep_links or stays_inside(path, top)):
            info.type, info.linkname = tarfile.SYMTYPE, path.readlink().as_posix()
            yield info, None
            continue
        with path.open("rb") as content:
            status = path.stat()
            info.size, info.mode = status.st_size, 0o755 if status.st_mode & 0o100 else 0o644
            yield info, content
