"""Keeping the large files of wheels out of a container that would only copy them.

It installs wheels that have a token in place of each such file, and the files are put back as its result is packed.
The layer has the same bytes, and gigabytes are spared the way in, a turn on the engine's disk, and the way out.
"""

import hashlib
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from builder.store import packages
from builder.store.files import Store, sha256_of
from builder.store.tars import Member

_LARGE_WHEEL = 30_000_000
_LARGE_FILE = 2_000_000
_OPENED_BY_INSTALLERS = re.compile(r"\.py$|\.dist-info/|\.data/scripts/")
_TOKEN_SIZE = 64


class Hollower(ExitStack):
    """Serves one step. Its copies are removed on leaving."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self._left_out: dict[bytes, tuple[zipfile.ZipFile, zipfile.ZipInfo]] = {}

    def hollowed(self, inputs: Mapping[str, bytes | Path]) -> dict[str, bytes | Path]:
        """The step's inputs, with a hollow copy for each large wheel, and its hash in the installer's list."""
        found = dict(inputs)
        for name, wheel in inputs.items():
            if isinstance(wheel, Path) and name.endswith(".whl") and wheel.stat().st_size >= _LARGE_WHEEL:
                with suppress(*packages.MALFORMED):  # the installer will say what is wrong with it
                    found[name] = copy = self._hollow_copy(wheel)
                    old, new = wheel.name.encode(), sha256_of(copy).encode()
                    found |= {key: text.replace(old, new) for key, text in found.items() if isinstance(text, bytes)}
        return found

    def _hollow_copy(self, wheel: Path) -> Path:
        source, copy = self.enter_context(zipfile.ZipFile(wheel)), self.enter_context(self._store.scratch())
        with zipfile.ZipFile(copy, "w") as target:
            for entry in source.infolist():
                self._store.check_wanted()
                stored = zipfile.ZipInfo(entry.filename)
                stored.create_system, stored.external_attr = entry.create_system, entry.external_attr
                if entry.file_size >= _LARGE_FILE and not _OPENED_BY_INSTALLERS.search(entry.filename):
                    token = hashlib.sha256(f"{wheel.name} {entry.filename}".encode()).hexdigest().encode()
                    self._left_out[token] = source, entry
                    target.writestr(stored, token)
                else:
                    with packages.open_entry(source, entry) as content:
                        target.writestr(stored, content.read())
        return copy

    def filled(self, result: Iterable[Member]) -> Iterator[Member]:
        """The step's result, with each token's file in its place."""
        for info, content in result:
            if not content or info.size != _TOKEN_SIZE:
                yield info, content
            elif (token := content.read()) not in self._left_out:
                yield info, io.BytesIO(token)
            else:
                wheel, entry = self._left_out[token]
                info.size = entry.file_size
                with packages.open_entry(wheel, entry) as file:
                    yield info, file
