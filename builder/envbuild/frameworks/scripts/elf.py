"""Reads what a 64-bit shared library links and which GPU code it carries, touching only its headers.

pyelftools is not in the target, and the libraries are too large to bring to the host.
"""

import os
import struct
from typing import Any, Dict, List, NamedTuple, Tuple

_FATBIN_MAGIC = 0xBA55ED50
_CODE_KINDS = {1: "compute", 2: "sm"}
_ONE_CAPABILITY = 1 << 20  # flags an entry such as sm_90a
_ONE_FAMILY = 1 << 21  # sm_100f
_NEEDED, _SONAME, _RPATH, _RUNPATH = 1, 14, 15, 29


class Unreadable(Exception):
    """Completes "the file ..."."""


class _Section(NamedTuple):
    offset: int
    size: int


class Library:
    def __init__(self, path: str) -> None:
        self.path = path
        self._file = open(path, "rb", buffering=0)  # noqa: SIM115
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
        """The symbols that it defines for other libraries."""
        names = self.section(".dynstr")
        symbols = struct.iter_unpack("<I2xH16x", self.section(".dynsym"))
        return [names[at : names.find(0, at)].decode(errors="replace") for at, section in symbols if section != 0]

    def imports(self, prefix: str) -> List[str]:
        """The symbols that it needs from other libraries."""
        symbols = struct.iter_unpack("<I2xH16x", self.section(".dynsym"))
        names = (self._string(name) for name, section in symbols if section == 0)
        return [name for name in names if name.startswith(prefix)]

    def gpu_code(self) -> List[str]:
        """For each compiled source file, its targets: `compute_80 sm_70 sm_80`."""
        found = []
        at, size = self._sections.get(".nv_fatbin", (0, 0))
        end = at + size
        while at + 16 <= end:
            magic, header, body = self._unpack("<I2xHQ", at)
            if magic != _FATBIN_MAGIC or header < 16:
                at += 8  # padding
                continue
            found.append(self._targets(at + header, min(at + header + body, end)))
            at += (header + body + 7) // 8 * 8
        return [targets for targets in found if targets]

    def _targets(self, at: int, end: int) -> str:
        targets = set()
        while at + 48 <= end:
            kind, header, payload, architecture, flags = self._unpack("<H2xIQ12xI8xQ", at)
            if header < 48:
                break
            if kind in _CODE_KINDS:
                suffix = ""
                if flags & _ONE_CAPABILITY:
                    suffix = "a"
                elif flags & _ONE_FAMILY:
                    suffix = "f"
                targets.add(f"{_CODE_KINDS[kind]}_{architecture}{suffix}")
            at += header + payload
        return " ".join(sorted(targets))

    def _read_sections(self) -> Dict[str, _Section]:
        size = os.fstat(self._file.fileno()).st_size
        if size < 64:
            raise Unreadable(f"is cut short: it has {size} bytes")
        magic, table, count, names_index = self._unpack("<5s35xQ12xHH", 0)
        if magic != b"\x7fELF\x02":
            raise Unreadable("is not a 64-bit Linux library")
        expected = table + count * 64
        if expected <= size:
            rows = list(struct.iter_unpack("<II16xQQ24x", self._read(table, count * 64)))
            # patchelf moves sections to after the table. Kind 8 takes no room in the file.
            expected = max([expected] + [offset + length for _, kind, offset, length in rows if kind != 8])
        if expected > size:
            raise Unreadable(f"is cut short: it has {size:,} of {expected:,} bytes")
        if not rows:
            return {}
        names = self._read(*rows[names_index][2:])
        return {names[at : names.index(0, at)].decode(): _Section(offset, length) for at, _, offset, length in rows}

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
