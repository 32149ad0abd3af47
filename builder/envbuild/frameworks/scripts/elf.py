"""Reads the dependencies and GPU architectures of a 64-bit ELF shared library from its headers.

pyelftools is not installed in the environment under test, and the libraries are too large to copy to the host.
"""

import os
import struct
import weakref
from typing import Any, Dict, List, NamedTuple, Tuple

_FATBIN_MAGIC = 0xBA55ED50
_CODE_KINDS = {1: "compute", 2: "sm"}
_ONE_CAPABILITY = 1 << 20  # the flag for a target such as sm_90a
_ONE_FAMILY = 1 << 21  # the flag for a target such as sm_100f
_NEEDED, _SONAME, _RPATH, _RUNPATH = 1, 14, 15, 29


class Unreadable(Exception):
    """A file is not a valid library. The message is meant to follow the file's path, as in "PATH is damaged"."""


class _Section(NamedTuple):
    offset: int
    size: int


class Library:
    """An open ELF shared library, with its soname, its dependencies and its search paths."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._file = open(path, "rb", buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)  # sections are read on demand, for as long as the object lives
        try:
            self._sections = self._read_sections()
            self.machine: int = self._unpack("<H", 18)[0]
            dynamic = list(struct.iter_unpack("<qQ", self.section(".dynamic")))
            self.needed = [self._string(value) for tag, value in dynamic if tag == _NEEDED]
            self.soname = next((self._string(value) for tag, value in dynamic if tag == _SONAME), "")
            self.rpath = self._directories([value for tag, value in dynamic if tag == _RPATH])
            self.runpath = self._directories([value for tag, value in dynamic if tag == _RUNPATH])
        except (struct.error, IndexError, ValueError) as error:
            raise Unreadable("is damaged") from error

    def section(self, name: str) -> bytes:
        return self._read(*self._sections[name]) if name in self._sections else b""

    def section_size(self, name: str) -> int:
        return self._sections[name].size if name in self._sections else 0

    def exports(self) -> List[str]:
        """Return the names of the symbols that the library defines."""
        names = self.section(".dynstr")
        symbols = struct.iter_unpack("<I2xH16x", self.section(".dynsym"))
        return [
            names[position : names.find(0, position)].decode(errors="replace")
            for position, section in symbols
            if section != 0
        ]

    def imports(self, prefix: str) -> List[str]:
        """Return the names of the library's undefined symbols that start with `prefix`."""
        symbols = struct.iter_unpack("<I2xH16x", self.section(".dynsym"))
        names = (self._string(name) for name, section in symbols if section == 0)
        return [name for name in names if name.startswith(prefix)]

    def gpu_code(self) -> List[str]:
        """Return one string of GPU targets for each compiled CUDA source file, such as `compute_80 sm_70 sm_80`."""
        found = []
        position, size = self._sections.get(".nv_fatbin", (0, 0))
        end = position + size
        while position + 16 <= end:
            magic, header, body = self._unpack("<I2xHQ", position)
            if magic != _FATBIN_MAGIC or header < 16:
                position += 8  # padding
                continue
            found.append(self._targets(position + header, min(position + header + body, end)))
            position += (header + body + 7) // 8 * 8
        return [targets for targets in found if targets]

    def _targets(self, position: int, end: int) -> str:
        targets = set()
        while position + 48 <= end:
            kind, header, payload, architecture, flags = self._unpack("<H2xIQ12xI8xQ", position)
            if header < 48:
                break
            if kind in _CODE_KINDS:
                suffix = ""
                if flags & _ONE_CAPABILITY:
                    suffix = "a"
                elif flags & _ONE_FAMILY:
                    suffix = "f"
                targets.add(f"{_CODE_KINDS[kind]}_{architecture}{suffix}")
            position += header + payload
        return " ".join(sorted(targets))

    def _read_sections(self) -> Dict[str, _Section]:
        size = os.fstat(self._file.fileno()).st_size
        if size < 64:
            raise Unreadable(f"is truncated: it has {size} bytes")
        magic, table, count, names_index = self._unpack("<5s35xQ12xHH", 0)
        if magic != b"\x7fELF\x02":
            raise Unreadable("is not a 64-bit Linux library")
        expected = table + count * 64
        if expected <= size:
            rows = list(struct.iter_unpack("<II16xQQ24x", self._read(table, count * 64)))
            # patchelf moves sections to after the table. Type 8, NOBITS, takes no space in the file.
            expected = max([expected] + [offset + length for _, kind, offset, length in rows if kind != 8])
        if expected > size:
            raise Unreadable(f"is truncated: it has {size:,} of {expected:,} bytes")
        if not rows:
            return {}
        names = self._read(*rows[names_index][2:])
        return {
            names[position : names.index(0, position)].decode(): _Section(offset, length)
            for position, _, offset, length in rows
        }

    def _directories(self, strings: List[int]) -> List[str]:
        origin = os.path.dirname(self.path)
        entries = [entry for string in strings for entry in self._string(string).split(":") if entry]
        return [entry.replace("${ORIGIN}", origin).replace("$ORIGIN", origin) for entry in entries]

    def _string(self, index: int) -> str:
        text = b""
        while b"\0" not in text:
            more = self._read(self._sections[".dynstr"].offset + index + len(text), 256)
            text += more or b"\0"
        return text.partition(b"\0")[0].decode(errors="replace")

    def _unpack(self, layout: str, offset: int) -> Tuple[Any, ...]:
        return struct.unpack(layout, self._read(offset, struct.calcsize(layout)))

    def _read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)
