"""Reading and writing tar streams. Written streams are reproducible: they record no user names or real times."""

import errno
import io
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import IO, cast

from envbuild.model.image_spec import EPOCH

Member = tuple[tarfile.TarInfo, IO[bytes] | None]
"""A tar header and, for a regular file, its content. The content is readable only until the next member is read."""

_CHUNK = 1 << 20


def read(stream: object) -> Iterator[Member]:
    """Yield the members of a tar stream, which may be any object with a `read(size)` method."""
    # tarfile copies its whole buffer on each read, so a large one makes many small members slow.
    with tarfile.open(fileobj=cast(IO[bytes], stream), mode="r|*", bufsize=1 << 16) as archive:
        for info in archive:
            yield info, archive.extractfile(info) if info.isfile() else None


def of_files(files: Mapping[str, bytes | Path]) -> Iterator[Member]:
    """Yield a tar member for each name, with the given bytes or the content of the given file."""
    for name, file in files.items():
        info = tarfile.TarInfo(name)
        info.size = len(file) if isinstance(file, bytes) else file.stat().st_size
        with io.BytesIO(file) if isinstance(file, bytes) else file.open("rb") as content:
            yield info, content


def write(members: Iterable[Member]) -> Iterator[bytes]:
    """Yield a tar stream of the members, in chunks of bounded size.

    Missing parent directories are added. If a name is repeated, only its first member is written.
    """
    for info, content in _with_directories(members):
        info.mtime, info.uname, info.gname, info.pax_headers = EPOCH, "", "", {}
        yield info.tobuf(tarfile.PAX_FORMAT)
        if content:
            left = info.size  # a user's file may grow while it is read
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
