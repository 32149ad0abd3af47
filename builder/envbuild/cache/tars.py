"""Tar files as streams, with no trace of who packed them or when. Equal contents give equal bytes."""

import errno
import io
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import IO, cast

from envbuild.model.image_spec import EPOCH

Member = tuple[tarfile.TarInfo, IO[bytes] | None]
"""The content of a regular file can be read until the next member is asked for."""

_CHUNK = 1 << 20


def read(stream: object) -> Iterator[Member]:
    """The members of a tar stream, which may be anything with `read(size)`."""
    # tarfile copies its whole buffer on each read, so a large one makes many small members slow.
    with tarfile.open(fileobj=cast(IO[bytes], stream), mode="r|*", bufsize=1 << 16) as archive:
        for info in archive:
            yield info, archive.extractfile(info) if info.isfile() else None


def of_files(files: Mapping[str, bytes | Path]) -> Iterator[Member]:
    """Members for these contents, by their names."""
    for name, file in files.items():
        info = tarfile.TarInfo(name)
        info.size = len(file) if isinstance(file, bytes) else file.stat().st_size
        with io.BytesIO(file) if isinstance(file, bytes) else file.open("rb") as content:
            yield info, content


def write(members: Iterable[Member]) -> Iterator[bytes]:
    """A tar stream of the members, in pieces of bounded size.

    Each name comes once (the first wins), after its directories.
    """
    for info, content in _with_directories(members):
        info.mtime, info.uname, info.gname, info.pax_headers = EPOCH, "", "", {}
        yield info.tobuf(tarfile.PAX_FORMAT)
        if content:
            left = info.size  # a user's file may be written to meanwhile
            while chunk := content.read(min(left, _CHUNK)):
                left -= len(chunk)
                yield chunk
            if left:
                raise OSError(errno.EIO, "it got shorter while it was read", info.name)
            if padding := -info.size % tarfile.BLOCKSIZE:
                yield bytes(padding)
    yield bytes(2 * tarfile.BLOCKSIZE)


def _with_directories(members: Iterable[Member]) -> Iterator[Member]:
    seen = {"", "."}
    for info, content in members:
        if info.name.rpartition("/")[0] not in seen:
            for parent in map(str, reversed(PurePosixPath(info.name).parents)):
                if parent not in seen:
                    seen.add(parent)
                    directory = tarfile.TarInfo(parent)
                    directory.type, directory.mode = tarfile.DIRTYPE, 0o755
                    yield directory, None
        if info.name not in seen:
            seen.add(info.name)
            yield info, content
