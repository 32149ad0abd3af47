"""Stub wheels, which keep the large files of wheels out of a container that would only copy them.

A stub wheel has a short token in place of each large file. The container installs the stub, and the host puts the real
files back as it packs the result. The layer has the same bytes, and gigabytes are not copied into the engine and out
again.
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


class StubWheels(ExitStack):
    """Makes the stub wheels for one build step, and deletes them when the `with` block ends."""

    def __init__(self, cache: Cache) -> None:
        super().__init__()
        self._cache = cache
        self._left_out: dict[bytes, _LeftOut] = {}
        self._reading = ""

    def with_stubs(self, inputs: Mapping[str, bytes | Path]) -> dict[str, bytes | Path]:
        """Return a step's inputs with a stub in place of each large wheel, and the stub's hash in requirements.txt."""
        found = dict(inputs)
        for name, wheel in inputs.items():
            if isinstance(wheel, Path) and name.endswith(".whl") and wheel.stat().st_size >= _LARGE_WHEEL:
                directory, self._reading = posixpath.split(name)
                with self._naming_damaged_wheel():
                    found[name] = copy = self._write_stub(wheel)
                listing = found[listed := posixpath.join(directory, "requirements.txt")]
                assert isinstance(listing, bytes)
                found[listed] = listing.replace(wheel.name.encode(), sha256_of(copy).encode())  # cached by sha256
        return found

    def _write_stub(self, wheel: Path) -> Path:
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

    def restore(self, result: Iterable[Member]) -> Iterator[bytes]:
        """Return a step's result as a tar stream, with the real file in place of each token."""
        with self._naming_damaged_wheel():
            yield from tars.write(self._restored(result))

    def _restored(self, result: Iterable[Member]) -> Iterator[Member]:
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
    def _naming_damaged_wheel(self) -> Iterator[None]:
        """Convert an error from a damaged zip file into an error that names the wheel."""
        try:
            yield
        except packages.MALFORMED as error:
            if not self._reading:
                raise
            raise packages.malformed(self._reading, error) from error
