"""Finds the missing libraries and symbols of each package's shared objects, as `ldd -r` does, without running them.

Python code often loads a library before the extension that needs it, as `import torch` does for PyTorch extensions. So
a library counts as present if any installed package ships it, and a symbol counts as defined if a related package
defines it.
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
    """Yield the GPU code and the link errors of each package's shared objects.

    `packages` maps each package to the packages whose symbols it may use. The files in `loaded` are known to link, and
    are not linked again. Libraries and symbols that match `driver_part` are assumed to be present. The packages in
    `compiled` were built from CUDA source for this image, so even their smallest GPU code counts as a kernel.
    """
    end = time.monotonic() + budget
    known = set(loaded)

    def examine(name: str) -> Dict[str, Any]:
        if time.monotonic() > end:
            return {}
        smallest = 1 if name in compiled else _SMALLEST_KERNELS
        files = list(filter(None, (_describe(path, smallest) for path in installed()[name].shared_objects())))
        unchecked = [file for file in files if os.path.realpath(file["path"]) not in known]
        for file in unchecked:
            file.update(_link(file["path"], [name, *packages[name]], re.compile(driver_part)))
        return {name: files}

    with ThreadPoolExecutor(cores()) as pool:
        yield from pool.map(examine, packages)


def _describe(path: str, smallest: int) -> Optional[Dict[str, Any]]:
    """Return the path and GPU code of a shared object, or None if this Python would never load the file."""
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
    """Return the missing libraries or undefined symbols of a shared object of the package `related[0]`."""
    directories: List[str] = []
    while True:
        trace = _trace(path, directories)
        missing = list(dict.fromkeys(re.findall(r"(\S+) => not found", trace)))
        more = {_directory_of(name, related[0]) for name in missing} - {"", *directories}
        if not more:
            break
        directories += sorted(more)
    missing = [name for name in missing if not driver_part.fullmatch(name)]
    if missing:  # nearly every undefined symbol would just belong to a missing library
        return {"missing": missing}

    # Ignore undefined symbols in other packages' libraries. They may be bound lazily, and this package is not to blame.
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
    """Return the dynamic loader's output from linking a file into this Python, whose symbols and RPATH then apply."""
    env = dict(
        os.environ,
        LC_ALL="C",
        LD_TRACE_LOADED_OBJECTS="1",
        LD_WARN="1",
        LD_BIND_NOW="1",
        LD_PRELOAD="./" + os.path.basename(path),  # a space in the directory's name would split it
        LD_LIBRARY_PATH=":".join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), *directories])),
    )
    result = subprocess.run(
        [sys.executable, "-V"],
        cwd=os.path.dirname(path),
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    return result.stdout.decode(errors="replace")


def _directory_of(library: str, package: str) -> str:
    """Return the directory in which an installed package ships a library, preferring `package`.

    Return "" if none does.
    """
    directories = _shipped().get(library, {})
    return directories.get(package) or next(iter(directories.values()), "")


@lru_cache(maxsize=None)
def _shipped() -> Dict[str, Dict[str, str]]:
    """Return an index of all installed shared objects, as `{file name: {package: directory}}`."""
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
