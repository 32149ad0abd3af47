"""Listing and removing the contents of the cache, for `envbuild prune`.

Only files with names that envbuild generates are touched, because the directory may hold other files too.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from envbuild.cache import indexes
from envbuild.cache.content import Cache, discard

_CACHES = (indexes.UV, indexes.CONDA)


class CachedFile(NamedTuple):
    """A file in the cache, or a directory that is pruned as a whole."""

    path: Path
    size: int
    used: float
    leftover: bool
    """Whether this is a partial file or directory that an interrupted command left behind."""


def contents(cache: Cache) -> Iterator[CachedFile]:
    """Yield everything in the cache that can be pruned."""
    for directory in ("files", "partial"):
        for path in (cache.root / directory).iterdir():
            if re.fullmatch(r"([0-9a-f]{32}){1,2}", path.name) and path.is_file():
                status = path.lstat()
                yield CachedFile(
                    path, status.st_size, max(status.st_atime, status.st_mtime), leftover=directory == "partial"
                )
    scratch = list((cache.root / "partial").glob("[0-9a-f]" * 32))
    for path in [*(cache.root / name for name in _CACHES), *scratch]:
        if path.is_symlink():
            continue
        if files := [file.lstat() for file in path.rglob("*") if file.is_file()]:
            size, used = sum(file.st_size for file in files), max(file.st_mtime for file in files)
            yield CachedFile(path, size, used, leftover=path in scratch)


def remove(cache: Cache, paths: Iterable[Path]) -> None:
    """Remove these paths, and then any dangling names and unused lock files. No other process may use the cache."""
    for path in paths:
        discard(path)
    for pointer in (cache.root / "names").glob("*-" + "?" * 64):
        sha256 = pointer.read_text(encoding="ascii", errors="ignore")[:64]
        if not (sha256.isalnum() and cache.path(sha256).is_file()):
            pointer.unlink()
    for lock in (cache.root / "busy").glob("*" + "?" * 64):
        lock.unlink(missing_ok=True)
