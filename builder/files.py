"""Writing the user's files, so that nothing of theirs is lost."""

import os
from collections.abc import Mapping
from pathlib import Path

from builder.errors import BadInput


def replace_file(path: Path, data: bytes) -> None:
    """Write a file whole or not at all. A link stays a link."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_output(path: Path, data: bytes) -> None:
    """Write a command's result in place, since its path may be a pipe or /dev/stdout."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def append_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


def check_free(path: Path, *, force: bool) -> None:
    """Refuse a path that holds something, unless it is a file and `force` is set."""
    if path.is_dir():
        raise BadInput(f"{path} is a directory. Give -o a file's name.")
    if path.exists() and not force:
        raise BadInput(f"{path} exists, and may hold changes of yours. Move it away, or replace it with --force.")


def write_files(files: Mapping[Path, str], *, force: bool) -> None:
    """Write all of these files, or none if one is in the way. A file that says the same already is left alone."""
    changed = {path: text for path, text in files.items() if not _says(path, text)}
    for path in changed:
        check_free(path, force=force)
    for path, text in changed.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def _says(path: Path, text: str) -> bool:
    """Whether a file holds this text, whatever its line ends."""
    return path.is_file() and path.read_text("utf-8-sig", errors="replace") == text
