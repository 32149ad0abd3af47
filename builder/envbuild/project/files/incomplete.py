"""Detects an incomplete clone: Git LFS files that were not fetched, and submodules that were not checked out."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.model.location import some_of
from envbuild.util.text import read_text

_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\r?\n(ext-.*\n)*oid sha256:[0-9a-f]{64}\r?\nsize \d+"
)
_POINTER_SIZES = range(120, 400)
_SUBMODULE_PATH = re.compile(r'(?m)^\s*path\s*=\s*"?(.+?)"?\s*$')


def reject_lfs_pointers(root: Path, files: Iterable[Path]) -> None:
    """Raise BadInput if any of the files is a Git LFS pointer instead of the real content."""
    if names := sorted({path.relative_to(root).as_posix() for path in files if is_lfs_pointer(path)}):
        raise BadInput(
            f"The image would get Git LFS pointers in place of these files: {some_of(names, 5)}. Fetch their content, "
            "or name those that the job does not need in .dockerignore.",
            ["git lfs pull"],
        )


def is_lfs_pointer(path: Path) -> bool:
    with suppress(OSError):
        return path.lstat().st_size in _POINTER_SIZES and bool(_POINTER.match(path.read_bytes()))
    return False


def empty_submodules(root: Path) -> list[Path]:
    """Return the submodules below `root`, a resolved path, that are not checked out."""
    top = next((path for path in (root, *root.parents) if os.path.lexists(path / ".git")), root)
    return sorted(path for path in _empty_below(top) if path.is_relative_to(root))


def submodule_advice(root: Path, submodules: Iterable[Path]) -> str:
    names = some_of([path.relative_to(root).as_posix() for path in submodules], 5)
    return f"These submodules are not checked out: {names}. Run `git submodule update --init --recursive`."


def _empty_below(repository: Path) -> Iterator[Path]:
    with suppress(OSError, ValueError, RuntimeError):
        listing = repository / ".gitmodules"
        text = read_text(listing) if listing.is_file() else ""
        for name in set(_SUBMODULE_PATH.findall(text)):
            path = (repository / name).resolve()
            if repository in path.parents and path.is_dir():
                yield from _empty_below(path) if any(path.iterdir()) else [path]
