"""A stub of the NVIDIA driver, so that libraries which link to `libcuda.so.1` can be loaded without a real driver.

The environment under test may have no compiler, so this module generates the x86-64 library byte by byte. The stub is
loaded into one process only, and leaves no file behind.
"""

import ctypes
import struct
import tempfile
from typing import Sequence

DRIVER = "libcuda.so.1"
_NO_DEVICE = b"\xb8\x64\x00\x00\x00\xc3"  # mov eax, 100 (CUDA_ERROR_NO_DEVICE); ret


def load_stub(symbols: Sequence[str]) -> None:
    """Load a stub driver that defines `symbols`.

    The dynamic loader then uses the stub for every request for libcuda.so.1.
    """
    with tempfile.NamedTemporaryFile(suffix=".so") as file:
        file.write(library(DRIVER, symbols, _NO_DEVICE))
        file.flush()
        ctypes.CDLL(file.name, ctypes.RTLD_GLOBAL)


def library(soname: str, symbols: Sequence[str], code: bytes) -> bytes:
    """Return the bytes of an ELF shared library in which every symbol points to the same machine code, `code`."""
    hash_at = 64 + 3 * 56  # after the file header and three program headers
    count = len(symbols) + 1
    # One hash bucket, whose chain runs through all symbols.
    hashes = _aligned(struct.pack(f"<{count + 3}I", 1, count, count - 1, 0, *range(count - 1)))
    symbols_at = hash_at + len(hashes)
    code_at = symbols_at + 24 * count
    strings_at = code_at + len(_aligned(code))

    strings, table = b"\0" + soname.encode() + b"\0", bytes(24)
    for symbol in symbols:
        table += struct.pack("<IBBHQQ", len(strings), 0x12, 0, 1, code_at, len(code))  # a global function
        strings += symbol.encode() + b"\0"
    strings = _aligned(strings)

    # SONAME, HASH, STRTAB, SYMTAB, STRSZ, SYMENT and the end.
    entries = [(14, 1), (4, hash_at), (5, strings_at), (6, symbols_at), (10, len(strings)), (11, 24), (0, 0)]
    dynamic = b"".join(struct.pack("<qQ", *entry) for entry in entries)
    dynamic_at = strings_at + len(strings)
    header = struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\x02\x01\x01", 3, 62, 1, 0, 64, 0, 0, 64, 56, 3, 64, 0, 0)
    segments = [
        _segment(1, 7, 0, dynamic_at + len(dynamic), 4096),  # LOAD; writable, as older loaders edit DYNAMIC in place
        _segment(2, 6, dynamic_at, len(dynamic), 8),  # DYNAMIC
        _segment(0x6474E551, 6, 0, 0, 16),  # GNU_STACK; without it the library asks for an executable stack
    ]
    return b"".join([header, *segments, hashes, table, _aligned(code), strings, dynamic])


def _segment(kind: int, flags: int, offset: int, size: int, alignment: int) -> bytes:
    return struct.pack("<IIQQQQQQ", kind, flags, offset, offset, offset, size, size, alignment)


def _aligned(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)
