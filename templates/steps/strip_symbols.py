"""Remove debug data and local symbols from the x86-64 programs and libraries below some directories.

Only data after the last byte that is loaded into memory is removed, so the code that runs does not change.
"""

import struct
import sys
from pathlib import Path

SECTION = struct.Struct("<IIQQQQIIQQ")
SEGMENT = struct.Struct("<IIQQQQQQ")
LOADED = 2  # a section's flag
LEAST_GAIN = 100_000


def strip(file, size):
    header = file.read(64)
    if header[:6] != b"\x7fELF\x02\x01" or header[16:18] not in (b"\x02\0", b"\x03\0"):
        return

    def read(offset, length):
        file.seek(offset)
        return file.read(length)

    segments_at, sections_at, segment_count, count, names_at = struct.unpack_from("<QQ8xH2xHH", header, 32)
    if not count or sections_at + count * SECTION.size != size:  # something else is at the end
        return
    end = max(row[2] + row[5] for row in SEGMENT.iter_unpack(read(segments_at, segment_count * SEGMENT.size)))
    sections = [list(row) for row in SECTION.iter_unpack(read(sections_at, count * SECTION.size))]
    names, tail = read(*sections[names_at][4:6]), b""
    for section in sections:
        name, _, flags, _, offset, length = section[:6]
        if flags & LOADED or offset < end:
            continue
        if names[name:].startswith((b".debug_", b".symtab\0", b".strtab\0")):
            section[:] = [0] * len(section)  # an empty row, so that the others keep their numbers
        else:
            section[4] = end + len(tail)
            tail += read(offset, length)
    tail += bytes(-(end + len(tail)) % 8)
    if size - end - len(tail) > LEAST_GAIN:
        file.seek(end)
        file.write(tail + b"".join(SECTION.pack(*section) for section in sections))
        file.truncate()
        file.seek(40)
        file.write(struct.pack("<Q", end + len(tail)))


for path in (path for directory in sys.argv[1:] for path in Path(directory).rglob("*")):
    if path.is_file() and not path.is_symlink() and path.stat().st_size > LEAST_GAIN:
        with path.open("r+b") as file:
            strip(file, path.stat().st_size)
