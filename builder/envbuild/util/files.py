"""Writes the user's files atomically, so that a failure never leaves a partial file."""

import errno
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from envbuild.errors import BadInput
from envbuild.util.text import read_text

_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")
_DEFAULT_DIRECTORIES = (".devcontainer", ".github", ".gitlab", "images")
"""The directories that commands write into by default, without the user naming them."""


class FileKind(NamedTuple):
    """A kind of output file, such as an SBOM. A command replaces an existing file of its own kind without asking."""

    description: str
    signature: str
    """Text that appears near the start of every file of this kind."""
    names: tuple[str, ...] = ()
    """Glob patterns for file names that identify this kind of file."""


def replace_file(path: Path, data: bytes) -> None:
    """Write a file atomically. A symbolic link is followed, and an existing file keeps its permissions and owner."""
    replace_files({path: data})


def replace_files(files: Mapping[Path, bytes]) -> None:
    """Write several files like `replace_file`. No file is replaced until all the new contents are on the disk."""
    with ExitStack() as cleanup:
        staged = {}
        for path, data in files.items():
            _check_link(path)
            with _errors_naming(path):
                staged[path] = None if _is_stream(path) else _stage(path.resolve(), data, cleanup)
        for path, temporary in staged.items():
            with _errors_naming(path):
                if not (temporary and _move(temporary, path.resolve())):
                    with path.open("ab" if _is_stream(path) else "wb") as file:
                        file.write(files[path])


def write_files(files: Mapping[Path, str], *, force: bool) -> None:
    """Write all the files, or none if any exists with other content and `force` is false.

    A file that already has the right text is left untouched.
    """
    changed = {path: text.encode() for path, text in files.items() if not has_text(path, text)}
    for path in changed:
        check_free(path, force=force)
    replace_files(changed)


def append_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


def check_free(path: Path, *, force: bool) -> None:
    """Raise `BadInput` if `path` is a directory, or if it exists and `force` is false."""
    if path.is_dir():
        raise BadInput(f"{path} is a directory. Give -o a file name.")
    if path.exists() and not force:
        raise BadInput(f"{path} exists, and may contain your changes. Move it away, or replace it with --force.")


def check_replaceable(path: Path, kind: FileKind) -> None:
    """Raise `BadInput` if `path` is a non-empty file whose name and content both show that it is not of this kind."""
    if not path.is_file() or _is_stream(path) or any(path.match(pattern) for pattern in kind.names):
        return
    with path.open("rb") as file:
        start = file.read(4096).replace(b"\0", b"")  # PowerShell's redirection writes UTF-16
    if start.strip() and kind.signature.encode() not in start:
        raise BadInput(f"{path} exists and is not {kind.description}. Move it away, or write to another path.")


def has_text(path: Path, text: str) -> bool:
    """Return whether a file holds this text, whatever its line endings."""
    return path.is_file() and not _is_stream(path) and read_text(path) == text


def _check_link(path: Path) -> None:
    """Raise `BadInput` if `path` leads outside its project through a symbolic link.

    A cloned repository could point a link at any of the user's files. A link to a directory is allowed if the user
    named it, as in `-o scratch/a.lock`.
    """
    path = Path(os.path.abspath(path))  # noqa: PTH100  (resolve would follow the links)
    default = next((up for up in path.parents[:3] if up.name in _DEFAULT_DIRECTORIES), None)
    if not (default or path.is_symlink()):
        return
    target = Path(os.path.realpath(path))
    if target.is_symlink():
        raise BadInput(f"{path} is a link that leads back to itself. Remove the link.")
    repository = next((up for up in (default or path).parents if (up / ".git").exists()), None)
    if not (repository or default) and target.exists():  # commands replace only a file of their own kind
        return
    project = (repository or (default or path).parent).resolve()
    if not target.is_relative_to(project) or ".git" in target.relative_to(project).parts:
        raise BadInput(f"{path} leads to {target}, outside the repository's files. Remove the link, or name that file.")


def _is_stream(path: Path) -> bool:
    """Return whether a path is a pipe, a device or an open descriptor, which can only be written in place."""
    return path.as_posix().startswith(_STREAMS) or (path.exists() and not path.is_file())


def _stage(path: Path, data: bytes, cleanup: ExitStack) -> Path | None:
    """Write `data` to a temporary file next to `path`, and return that file.

    Return None if the directory is read-only, so that `path` must be written in place.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.stat() if path.exists() else None
    if before and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    if before and not os.access(path.parent, os.W_OK):
        return None
    temporary = path.with_name(f".partial-{uuid4().hex}")
    cleanup.callback(temporary.unlink, missing_ok=True)
    with temporary.open("xb") as file:
        if before:
            if hasattr(os, "chown"):
                with suppress(OSError):  # only root can give a file away
                    os.chown(temporary, before.st_uid, before.st_gid)
            with suppress(OSError):  # some file systems have no permissions
                temporary.chmod(stat.S_IMODE(before.st_mode))
        file.write(data)
        file.flush()
        os.fsync(file.fileno())  # a network disk may report only now that it is full
    return temporary


def _move(temporary: Path, path: Path) -> bool:
    """Rename the temporary file to `path`. Return False if `path` is a mount point, as it can be in a container."""
    try:
        temporary.replace(path)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        return False
    return True


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    """Make an error name the user's file, and not the temporary one."""
    try:
        yield
    except OSError as error:
        error.filename = str(path)
        raise
