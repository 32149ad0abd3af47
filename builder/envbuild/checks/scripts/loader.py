"""Where Linux's dynamic loader finds a library on behalf of another, following ld.so(8).

Asking it through ctypes would search with Python's own RPATH, and find libraries that the framework never sees.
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
    """`chain` starts with the library that asks for `name`, and goes on to those that loaded it."""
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
    """By soname, what LD_PRELOAD or a .pth file loaded as Python started. The loader seeks none of them again."""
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
