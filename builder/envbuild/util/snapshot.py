"""Detects the files that the user has added or edited in a directory since envbuild wrote it."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path


def snapshot(root: Path, entries: Iterable[str], *, hash_up_to: int = 0) -> dict[str, str]:
    """Return a fingerprint of each file and link under the named `entries` of `root`, by relative path.

    Files of up to `hash_up_to` bytes are identified by content, and larger files by size and modification time.
    """
    return {
        path.relative_to(root).as_posix(): _fingerprint(path, hash_up_to)
        for entry in entries
        for path in _files(root / entry)
    }


def user_changes(written: Mapping[str, object], now: Mapping[str, str]) -> list[str]:
    """Return the paths that were added or edited between two snapshots."""
    return sorted(path for path, fingerprint in now.items() if written.get(path) != fingerprint)


def _files(top: Path) -> Iterator[Path]:
    pending = [top] if os.path.lexists(top) else []
    while pending:
        path = pending.pop()
        if path.is_symlink() or not path.is_dir():
            yield path
        elif path.name != "__pycache__":  # Python writes these by itself
            pending += path.iterdir()


def _fingerprint(path: Path, hash_up_to: int) -> str:
    if path.is_symlink():
        return f"link {path.readlink()}"
    status = path.stat()
    if hash_up_to and status.st_size <= hash_up_to and path.is_file():
        return hashlib.sha256(path.read_bytes()).hexdigest()
    return f"{status.st_size} {status.st_mtime_ns}"
