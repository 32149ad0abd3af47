"""Which package has a library, a program or a module that an image lacks."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path

from envbuild.cache.content import Cache
from envbuild.locking.apt_index import fetch_contents
from envbuild.locking.sources.addresses import Sources
from envbuild.matrix import Matrix
from envbuild.model.platform import LINUX_AMD64

_CHUNK = 1 << 22


def debian_package_with(library: str, sources: Sources, cache: Cache) -> str | None:
    """The package that gives the loader a library, such as `libGL.so.1`. For `libzbar` or `zbar`, any version does."""
    stem = library if library.startswith("lib") else f"lib{library}"
    name = re.escape(library) if ".so" in library else re.escape(stem) + r"\.so\.\d+"
    # BLAS and LAPACK are in directories of their own, and are linked from above when they are installed.
    directory = rf"(usr/)?lib/({LINUX_AMD64.machine}-linux-gnu/(blas/|lapack/)?)?"
    needle = library if ".so" in library else f"{stem}.so."
    return _owner(fetch_contents(sources, cache, LINUX_AMD64.architecture), needle, directory + name)


def debian_package_with_program(name: str, sources: Sources, cache: Cache) -> str | None:
    """The package that puts a program on the PATH."""
    for architecture in (LINUX_AMD64.architecture, "all"):
        if package := _owner(fetch_contents(sources, cache, architecture), name, rf"(usr/)?s?bin/{re.escape(name)}"):
            return package
    return None


def requirement_for_module(module: str, matrix: Matrix) -> str | None:
    """The well-known package with this module or its parent. Any other name may be a stranger's on PyPI."""
    providers, parts = matrix.packages.providers, module.split(".")
    parents = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
    return next((providers[parent] for parent in parents if parent in providers), None)


def _owner(contents: Path, needle: str, path: str) -> str | None:
    """The package with a file that matches `path`, whose name starts with `needle`. Variants have longer names."""
    found = []
    for line in _lines_with(contents, f"/{needle}".encode()):
        if match := re.fullmatch(rf"{path}\s+(?P<owners>\S+)", line):
            found += [owner.rpartition("/")[2] for owner in match["owners"].split(",")]
    return min(found, key=lambda name: (len(name), name), default=None)


def _lines_with(contents: Path, needle: bytes) -> Iterator[str]:
    """Searched in blocks, since there are millions of lines."""
    with gzip.open(contents) as file:
        while block := file.read(_CHUNK) + file.readline():
            for match in re.finditer(re.escape(needle) + rb".*", block):
                yield block[block.rfind(b"\n", 0, match.start()) + 1 : match.end()].decode(errors="replace")
