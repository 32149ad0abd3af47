"""Keeping the large files of wheels out of a container that would only copy them.

It installs wheels that have a token in place of each such file, and the files are put back as its result is packed.
The layer has the same bytes, and gigabytes are spared the way in, a turn on the engine's disk, and the way out.
"""

import hashlib
import io
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from envbuild.cache import packages, tars
from envbuild.cache.content import Cache, sha256_of
from envbuild.cache.tars import Member

_LARGE_WHEEL = 30_000_000
_LARGE_FILE = 2_000_000
_OPENED_BY_INSTALLERS = re.compile(r"\.py$|\.dist-info/|\.data/scripts/")
_TOKEN_SIZE = 64


class _LeftOut(NamedTuple):
    filename: str
    wheel: zipfile.ZipFile
    entry: zipfile.ZipInfo


class Hollower(ExitStack):
    """Serves one step. Its copies are removed on leaving."""

    def __init__(self, cache: Cache) -> None:
        super().__init__()
        self._cache = cache
        self._left_out: dict[bytes, _LeftOut] = {}
        self._reading = ""

    def hollowed(self, inputs: Mapping[str, bytes | Path]) -> dict[str, bytes | Path]:
        """The step's inputs, with a hollow copy for each large wheel, and its hash in the list beside it."""
        found = dict(inputs)
        for name, wheel in inputs.items():
            if isinstance(wheel, Path) and name.endswith(".whl") and wheel.stat().st_size >= _LARGE_WHEEL:
                directory, self._reading = posixpath.split(name)
                with self._blaming():
                    found[name] = copy = self._hollow_copy(wheel)
                listing = found[listed := posixpath.join(directory, "requirements.txt")]
                assert isinstance(listing, bytes)
                found[listed] = listing.replace(wheel.name.encode(), sha256_of(copy).encode())  # its name is its hash
        return found

    def _hollow_copy(self, wheel: Path) -> Path:
        source, copy = self.enter_context(zipfile.ZipFile(wheel)), self.enter_context(self._cache.scratch())
        with zipfile.ZipFile(copy, "w") as target:
            for entry in source.infolist():
                self._cache.check_wanted()
                stored = zipfile.ZipInfo(entry.filename)
                stored.create_system, stored.external_attr = entry.create_system, entry.external_attr
                if entry.file_size >= _LARGE_FILE and not _OPENED_BY_INSTALLERS.search(entry.filename):
                    token = hashlib.sha256(f"{wheel.name} {entry.filename}".encode()).hexdigest().encode()
                    self._left_out[token] = _LeftOut(self._reading, source, entry)
                    target.writestr(stored, token)
                else:
                    with packages.open_entry(source, entry) as content:
                        target.writestr(stored, content.read())
        return copy

    def packed(self, result: Iterable[Member]) -> Iterator[bytes]:
        """The step's result as a tar stream, with each token's file in its place."""
        with self._blaming():
            yield from tars.write(self._filled(result))

    def _filled(self, result: Iterable[Member]) -> Iterator[Member]:
        self._reading = ""
        for info, content in result:
            if not content or info.size != _TOKEN_SIZE:
                yield info, content
            elif (token := content.read()) not in self._left_out:
                yield info, io.BytesIO(token)
            else:
                self._reading, wheel, entry = self._left_out[token]
                info.size = entry.file_size
                with packages.open_entry(wheel, entry) as file:
                    yield info, file
                self._reading = ""

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        """Name the wheel that turns out to be damaged."""
        try:
            yield
        except packages.MALFORMED as error:
            if not self._reading:
                raise
            raise packages.malformed(self._reading, error) from error
