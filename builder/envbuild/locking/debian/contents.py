"""Finds the Debian package that provides a library or a program, by searching Debian's Contents index."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path

from envbuild.cache.content import Cache
from envbuild.locking.debian.index import DebianArchive

_CHUNK = 1 << 22


def package_with_library(library: str, archive: DebianArchive, cache: Cache) -> str | None:
    """Return the package that installs a shared library, such as `libGL.so.1`. A bare `zbar` matches any version."""
    stem = library if library.startswith("lib") else f"lib{library}"
    name = re.escape(library) if ".so" in library else re.escape(stem) + r"\.so\.\d+"
    # BLAS and LAPACK have directories of their own, and get links in the parent directory when they are installed.
    directory = rf"(usr/)?lib/({archive.platform.machine}-linux-gnu/(blas/|lapack/)?)?"
    prefix = library if ".so" in library else f"{stem}.so."
    return _find_owner(archive.fetch_contents(archive.platform.architecture, cache), prefix, directory + name)


def package_with_program(name: str, archive: DebianArchive, cache: Cache) -> str | None:
    """Return the package that installs a program in a directory on the PATH."""
    for architecture in (archive.platform.architecture, "all"):
        contents = archive.fetch_contents(architecture, cache)
        if package := _find_owner(contents, name, rf"(usr/)?s?bin/{re.escape(name)}"):
            return package
    return None


def _find_owner(contents: Path, prefix: str, pattern: str) -> str | None:
    """Return the package with a file whose name starts with `prefix` and whose path matches the regex `pattern`.

    If several packages have such a file, the shortest name wins, because variants of a package have longer names.
    """
    owners = []
    for line in _lines_containing(contents, f"/{prefix}".encode()):
        if match := re.fullmatch(rf"{pattern}\s+(?P<owners>\S+)", line):
            owners += [owner.rpartition("/")[2] for owner in match["owners"].split(",")]
    return min(owners, key=lambda name: (len(name), name), default=None)


def _lines_containing(contents: Path, needle: bytes) -> Iterator[str]:
    """Yield the lines of a gzipped file that contain `needle`. The file has millions, so it is searched in blocks."""
    with gzip.open(contents) as file:
        while block := file.read(_CHUNK) + file.readline():
            for match in re.finditer(re.escape(needle) + rb".*", block):
                yield block[block.rfind(b"\n", 0, match.start()) + 1 : match.end()].decode(errors="replace")
