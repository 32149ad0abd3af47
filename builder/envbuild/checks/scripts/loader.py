"""Reproduces the library search of Linux's dynamic loader, as described in ld.so(8).

Loading a library with ctypes would search Python's own RPATH, and so find libraries that the framework cannot see.
"""

import os
import re
import subprocess
import sys
from contextlib import suppress
from functools import lru_cache
from typing import Dict, List, Optional, Sequence

from ...frameworks.scripts.elf import Library, Unreadable

_SYSTEM = ["/lib/x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu", "/lib64", "/usr/lib64", "/lib", "/usr/lib"]


def locate(name: str, chain: Sequence[Library]) -> Optional[str]:
    """Return the path that the dynamic loader would find for the library `name`, or None.

    `chain` starts with the library that needs `name`, and continues with the libraries that loaded that one.
    """
    if name in _preloaded():
        return _preloaded()[name]
    runpath = chain[0].runpath if chain else []
    rpath = [] if runpath else [directory for library in chain for directory in library.rpath] + _interpreter_rpath()
    configured = [directory for directory in os.environ.get("LD_LIBRARY_PATH", "").split(":") if directory]
    candidates = [os.path.join(directory, name) for directory in rpath + configured + runpath]
    candidates += [_cache().get(name, "")] + [os.path.join(directory, name) for directory in _SYSTEM]
    return next((os.path.normpath(path) for path in candidates if os.path.isfile(path)), None)


@lru_cache(maxsize=None)
def _preloaded() -> Dict[str, str]:
    """Return the paths of the CUDA libraries that LD_PRELOAD or a .pth file has already loaded, keyed by soname.

    The dynamic loader does not search for these again.
    """
    found = {}
    with suppress(OSError), open("/proc/self/maps", errors="surrogateescape") as maps:
        for path in set(re.findall(r"(/.*/lib(?:cu|nv)[^/]*)\n", maps.read())):
            with suppress(OSError, Unreadable):
                found[Library(path).soname] = path
    return found


@lru_cache(maxsize=None)
def _interpreter_rpath() -> List[str]:
    try:
        return Library(os.path.realpath(sys.executable)).rpath
    except (OSError, Unreadable):
        return []


@lru_cache(maxsize=None)
def _cache() -> Dict[str, str]:
    try:
        listing = subprocess.check_output(["/sbin/ldconfig", "-p"], stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return {}
    return dict(reversed(re.findall(r"(\S+) \(libc6,(?:x86-64|AArch64).*\) => (.+)", os.fsdecode(listing))))
