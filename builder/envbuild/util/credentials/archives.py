"""Scans the files in small zip, tar and gzip archives for credentials. They are unpacked in memory, within limits."""

import gzip
import io
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import IO, BinaryIO

from envbuild.util.credentials.content import SecretFinding, scan
from envbuild.util.credentials.files import START_BYTES, file_is_secret, file_suspicion
from envbuild.util.credentials.heuristics import Suspicion

_LARGEST_ARCHIVE = 5 * 10**6
_MAX_UNPACKED_BYTES = 20 * 10**6
_MAX_MEMBERS = 2000
_MAX_DEPTH = 4
"""The deepest nesting of archives that is unpacked. A .tar.gz counts as two levels."""
_UNREADABLE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile, tarfile.TarError)
"""The exceptions that a damaged or encrypted archive raises."""

_Members = Iterator[tuple[str, IO[bytes]]]


def is_small_archive(file: BinaryIO) -> bool:
    """Return whether a file is an archive that is small enough to scan, and rewind the file."""
    is_small = bool(_reader_for(file.read(512))) and file.seek(0, io.SEEK_END) <= _LARGEST_ARCHIVE
    file.seek(0)
    return is_small


def scan_archive(archive: bytes, name: str) -> list[SecretFinding]:
    """Return the credentials found in the files of an archive."""
    findings = []
    for member, content in _Unpacker().files_in(archive):
        found = _scan_member(content, member or name.removesuffix(".gz"))
        findings += [finding._replace(member=member or None) for finding in found]
    return findings


def _scan_member(content: bytes, path: str) -> list[SecretFinding]:
    """Scan one file of an archive. A suspicious name is not enough, since the file cannot simply be left out."""
    if findings := scan(content, path):
        return findings
    name = PurePosixPath(path).name
    suspicion = file_suspicion(name)
    if content and suspicion is not Suspicion.NONE and file_is_secret(name, content[:START_BYTES], suspicion=suspicion):
        return [SecretFinding(1, "a credentials file")]
    return []


class _Unpacker:
    """Unpacks an archive and the archives inside it, until a shared limit on bytes or files is reached."""

    def __init__(self) -> None:
        self._bytes_left, self._members_left = _MAX_UNPACKED_BYTES, _MAX_MEMBERS

    def files_in(self, content: bytes, path: str = "", depth: int = 0) -> Iterator[tuple[str, bytes]]:
        """Yield the path and content of each file. Content that is not an archive is itself the only file."""
        if depth == _MAX_DEPTH or not (reader := _reader_for(content)):
            yield path, content
            return
        with suppress(*_UNREADABLE):
            for name, stream in reader(io.BytesIO(content)):
                if self._bytes_left <= 0 or self._members_left <= 0:
                    return
                self._members_left -= 1
                inner = f"{path}/{name}".strip("/") if name else path.removesuffix(".gz")
                yield from self.files_in(self._read(stream), inner, depth + 1)

    def _read(self, stream: IO[bytes]) -> bytes:
        """Read a member up to the limit, or up to where it is damaged."""
        chunks = []
        with stream, suppress(*_UNREADABLE):
            while chunk := stream.read(min(self._bytes_left, 2**16)):
                chunks.append(chunk)
                self._bytes_left -= len(chunk)
        return b"".join(chunks)


def _reader_for(start: bytes) -> Callable[[BinaryIO], _Members] | None:
    """Recognize a format by its signature, since wheels, .npz and .docx files are zip archives too."""
    if start.startswith(b"PK\3\4"):
        return _zip_members
    if start.startswith(b"\x1f\x8b"):
        return _gzip_members
    return _tar_members if start[257:262] == b"ustar" else None


def _zip_members(file: BinaryIO) -> _Members:
    with zipfile.ZipFile(file) as archive:
        for info in archive.infolist():
            # zipfile cannot limit how much the other methods unpack at once.
            if not info.is_dir() and info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                with suppress(*_UNREADABLE):
                    yield info.filename, archive.open(info)


def _tar_members(file: BinaryIO) -> _Members:
    with tarfile.open(fileobj=file, mode="r:") as archive:
        for info in archive:
            if info.isfile() and (stream := archive.extractfile(info)):
                yield info.name, stream


def _gzip_members(file: BinaryIO) -> _Members:
    yield "", io.BufferedReader(gzip.GzipFile(fileobj=file))
