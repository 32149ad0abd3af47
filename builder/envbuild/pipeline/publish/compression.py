"""Compressing a layer, so that the same layer always gives the same blob."""

import hashlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from zlib_ng import zlib_ng

from envbuild.cache.content import Cache
from envbuild.util.reporter import Reporter

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_LEVEL = 3
_GZIP = 16 + zlib_ng.MAX_WBITS
_CHUNK = 1 << 20


def compress(layer: Path, target: Path, cache: Cache, reporter: Reporter) -> str:
    """Compress a layer into a gzip file that records no time or name, and return that file's sha256."""
    compressor = zlib_ng.compressobj(_LEVEL, wbits=_GZIP)
    with (
        reporter.transfer(f"Compress {layer.name[:12]}", layer.stat().st_size) as advance,
        watched(layer, cache, advance) as content,
        target.open("w+b") as output,
    ):
        while chunk := content.read(_CHUNK):
            output.write(compressor.compress(chunk))
        output.write(compressor.flush())
        output.seek(0)
        return hashlib.file_digest(output, "sha256").hexdigest()


def watched(path: Path, cache: Cache, advance: Callable[[int], None]) -> io.BufferedReader:
    """Open a file that reports how many bytes have been read, and raises `Abandoned` in a stopped worker thread."""
    return io.BufferedReader(_Watched(path, cache, advance), _CHUNK)


class _Watched(io.FileIO):
    def __init__(self, path: Path, cache: Cache, advance: Callable[[int], None]) -> None:
        super().__init__(path)
        self._cache, self._advance = cache, advance

    def readinto(self, buffer: "WriteableBuffer") -> int:
        self._cache.check_wanted()
        self._advance(self.tell())
        return super().readinto(buffer) or 0
