"""Asks the dynamic loader what the shared objects of some distributions lack, as `ldd -r` does. None of them is run.

A package's Python code often loads a library before the extension that needs it, as `import torch` does for every
extension of it. So a library counts wherever a distribution has put it, and a symbol if a related one defines it.
"""

import os
import platform
import re
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, Dict, FrozenSet, Iterator, List, Optional, Pattern, Set

from ...frameworks.scripts.elf import Library, Unreadable
from .distributions import installed, owner_of_file
from .forks import cores

_MACHINES = {"x86_64": 62, "aarch64": 183}
_EXTENSION = sysconfig.get_config_var("EXT_SUFFIX")
_SMALLEST_KERNELS = 4096  # bytes; nvcc's link step leaves a smaller entry in every file


def main(
    packages: Dict[str, List[str]], loaded: List[str], budget: float, driver_part: str, compiled: List[str]
) -> Iterator[Dict[str, Any]]:
    """`packages` has for each the distributions whose symbols it may rely on. `loaded` files are known to link.

    Libraries and symbols that match `driver_part` are not missed. The `compiled` packages were built from CUDA
    source for this image, so even their smallest GPU code is a kernel.
    """
    end = time.monotonic() + budget
    known = set(loaded)

    def examine(name: str) -> Dict[str, Any]:
        if time.monotonic() > end:
            return {}
        smallest = 1 if name in compiled else _SMALLEST_KERNELS
        files = list(filter(None, (_describe(path, smallest) for path in installed()[name].shared_objects())))
        unproven = [file for file in files if os.path.realpath(file["path"]) not in known]
        for file in unproven:
            file.update(_link(file["path"], [name, *packages[name]], re.compile(driver_part)))
        return {name: files}

    with ThreadPoolExecutor(cores()) as pool:
        yield from pool.map(examine, packages)


def _describe(path: str, smallest: int) -> Optional[Dict[str, Any]]:
    """A file's GPU code. None for a file that this Python would never load."""
    if ".cpython-" in os.path.basename(path) and not path.endswith(_EXTENSION):
        return None
    try:
        library = Library(path)
    except (OSError, Unreadable):
        return None
    if library.machine != _MACHINES.get(platform.machine()):
        return None
    code, code_size = library.gpu_code(), library.section_size(".nv_fatbin")
    if len(code) > 1 or code_size >= smallest:
        return {"path": path, "code": sorted(set(" ".join(code).split())), "code_size": code_size}
    return {"path": path}


def _link(path: str, related: List[str], driver_part: Pattern[str]) -> Dict[str, Any]:
    """What a file of the distribution `related[0]` lacks."""
    directories: List[str] = []
    while True:
        trace = _trace(path, directories)
        missing = list(dict.fromkeys(re.findall(r"(\S+) => not found", trace)))
        further = {_directory_of(name, related[0]) for name in missing} - {"", *directories}
        if not further:
            break
        directories += sorted(further)
    missing = [name for name in missing if not driver_part.fullmatch(name)]
    if missing:  # nearly every undefined symbol would be that library's
        return {"missing": missing}

    # What another's library leaves open may be bound only when it is called, and is no fault of this package.
    undefined = {
        name
        for name, user in re.findall(r"undefined symbol: ([^\s,]+).*\t\((.*)\)", trace)
        if not driver_part.fullmatch(name) and (user.startswith("./") or owner_of_file(user) == related[0])
    }
    for name in related:
        if undefined:
            undefined -= _defined_by(name)
    versions = set(re.findall(r"(?<!weak )version `([^']+)' not found", trace))
    linked = map(owner_of_file, re.findall(r"=> (/.*) \(0x", trace))
    return {
        "undefined": sorted(versions) + sorted(undefined),
        "links": [name for name in dict.fromkeys(linked) if name and name != related[0]],
    }


def _trace(path: str, directories: List[str]) -> str:
    """What the loader prints as it links a file into this Python, which brings Python's symbols and its RPATH."""
    variables = dict(
        os.environ,
        LC_ALL="C",
        LD_TRACE_LOADED_OBJECTS="1",
        LD_WARN="1",
        LD_BIND_NOW="1",
        LD_PRELOAD="./" + os.path.basename(path),  # a space in the directory's name would split it
        LD_LIBRARY_PATH=":".join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), *directories])),
    )
    done = subprocess.run(
        [sys.executable, "-V"],
        cwd=os.path.dirname(path),
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    return done.stdout.decode(errors="replace")


def _directory_of(library: str, package: str) -> str:
    """Where a distribution has put a library, the package itself for choice. Empty if none has."""
    locations = _shipped().get(library, {})
    return locations.get(package) or next(iter(locations.values()), "")


@lru_cache(maxsize=None)
def _shipped() -> Dict[str, Dict[str, str]]:
    """For each file name, its directory in each distribution that has it."""
    found: Dict[str, Dict[str, str]] = {}
    for name, distribution in installed().items():
        for directory, filename in map(os.path.split, distribution.shared_objects()):
            found.setdefault(filename, {})[name] = directory
    return found


@lru_cache(maxsize=None)
def _defined_by(name: str) -> FrozenSet[str]:
    symbols: Set[str] = set()
    for path in installed()[name].shared_objects():
        try:
            symbols.update(Library(path).exports())
        except (OSError, Unreadable):
            continue
    return frozenset(symbols)
