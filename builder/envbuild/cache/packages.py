"""Reading the files in a Python, conda or Debian package as a stream. Nothing is extracted onto the host."""

import os
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, cast

import zstandard
from debian.arfile import ArError, ArFile
from zlib_ng import zlib_ng

from envbuild.cache import tars
from envbuild.cache.tars import Member
from envbuild.errors import BadInput

_InflateError = cast(type[Exception], zlib_ng.error)
MALFORMED = (KeyError, ValueError, ArError, tarfile.TarError, zipfile.BadZipFile, _InflateError, zstandard.ZstdError)
"""The exceptions that reading raises if a file is not a valid package of the type that its name suggests."""


def malformed(filename: str, error: Exception) -> BadInput:
    return BadInput(f"{filename} cannot be unpacked: {error}. Check where the lock came from.")


def members(path: Path, filename: str) -> Iterator[Member]:
    """Yield a package's files as tar members owned by root. Raise ValueError if a path leads outside the package."""
    readers = {
        ".whl": _zip,
        ".zip": _zip,
        ".conda": _conda,
        ".bz2": _conda_bzip2,
        ".deb": _deb,
        ".gz": _tar,
        ".tar": _tar,
    }
    for info, content in readers[PurePosixPath(filename).suffix](path):
        info.name, info.uid, info.gid = _below_root(info.name), 0, 0
        if info.islnk():
            info.linkname = _below_root(info.linkname)
        if info.name != ".":
            yield info, content


def _below_root(name: str) -> str:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(f"its member {name} points outside it")
    return str(path)


def _tar(path: Path) -> Iterator[Member]:
    with path.open("rb") as file:
        yield from tars.read(file)


def _zip(path: Path) -> Iterator[Member]:
    with zipfile.ZipFile(path) as wheel:
        for entry in wheel.infolist():
            if not entry.is_dir():
                info = tarfile.TarInfo(entry.filename)
                info.size = entry.file_size
                info.mode = 0o755 if entry.external_attr >> 16 & 0o100 else 0o644
                with open_entry(wheel, entry) as content:
                    yield info, content


def open_entry(wheel: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    """Open a file in a zip archive like `ZipFile.open`, but decompress it about twice as fast."""
    content = wheel.open(entry)
    if entry.compress_type == zipfile.ZIP_DEFLATED:
        content._decompressor = zlib_ng.decompressobj(-zlib_ng.MAX_WBITS)  # type: ignore[attr-defined]
    return content


def _conda(path: Path) -> Iterator[Member]:
    with zipfile.ZipFile(path) as package:
        for name in sorted(package.namelist()):
            if name.endswith(".tar.zst"):
                with package.open(name) as packed:
                    yield from tars.read(zstandard.ZstdDecompressor().stream_reader(packed))


def _conda_bzip2(path: Path) -> Iterator[Member]:
    try:
        import indexed_bzip2
    except ImportError:  # it has no wheels for glibc before 2.27
        import bz2

        stream = bz2.open(path)  # noqa: SIM115
    else:
        # Old cuDNN packages take two minutes on one core. Each thread holds blocks in memory, hence the cap.
        stream = indexed_bzip2.open(str(path), parallelization=min(os.cpu_count() or 1, 8))
    with stream:
        yield from tars.read(stream)


def _deb(path: Path) -> Iterator[Member]:
    with path.open("rb") as file:
        for part in ArFile(fileobj=file).getmembers():
            if part.name.startswith("data.tar"):
                yield from tars.read(part)
