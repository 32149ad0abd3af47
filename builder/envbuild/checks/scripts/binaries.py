"""Finds and loads every CUDA library that a framework needs, and reads which GPU architectures each supports.

The framework itself is not imported, unless it compiles its native code on import, as Theano 0.8 does.
"""

import ctypes
import os
import re
import sys
from collections import Counter
from typing import Any, Dict, Iterator, List, Optional, Sequence

from ...frameworks.scripts.elf import Library, Unreadable
from ...frameworks.scripts.layouts import cudnn_version, in_wheels, matching, site_of
from ...frameworks.scripts.lookup import script_of
from .loader import locate
from .stub import DRIVER, load_stub

_CUDA_LIBRARY = re.compile(r"lib(cu(?!da\.so|rl|ps|rses)|nv(?!idia)|nccl)")
_SAMPLE_SIZE = 20


class _Dependencies:
    """The CUDA libraries that a framework needs. Each library is listed after the libraries that it links to."""

    def __init__(self, finds_wheels: bool) -> None:
        self.finds_wheels = finds_wheels
        self.found: Dict[str, Dict[str, Any]] = {}
        self.files: List[Library] = []
        self._seen = {DRIVER}

    def add_linked(self, chain: Sequence[Library]) -> None:
        for name in chain[0].needed:
            if _CUDA_LIBRARY.match(name):
                self.add(name, [chain])

    def add(self, name: str, chains: Sequence[Sequence[Library]]) -> None:
        if name in self._seen:
            return
        self._seen.add(name)
        paths = [locate(name, chain) for chain in chains] + (in_wheels("*/lib/" + name) if self.finds_wheels else [])
        path = next(filter(None, paths), None)
        entry = {"name": name, "path": path, "needed_by": os.path.basename(chains[0][0].path)}
        if path is None:
            self.found[name] = dict(entry, problem="No such file or directory")
            return
        try:
            library = Library(path)
        except (Unreadable, OSError) as error:
            self.found[name] = dict(entry, problem=f"{path} {error}")
            return
        self.files.append(library)
        chain = [library, *chains[0]]
        self.add_linked(chain)
        self.found[name] = dict(entry, code=_all_targets([library]))
        for part in _cudnn_parts(library):
            self.add(part, [chain])


def main(
    framework: str, cudnn_major: Optional[str], have_driver: bool, runs_nvcc: bool = False
) -> Iterator[Dict[str, Any]]:
    """Yield facts about a framework's CUDA libraries.

    Progress is yielded before each load, in case a library crashes.
    """
    layout = script_of(framework, "layout").LAYOUT
    site = (layout.package and site_of(layout.package)) or os.devnull
    files = [_read(path) for path in dict.fromkeys(matching(site, *layout.files))]
    opened = layout.opened(site, files, cudnn_major)
    if runs_nvcc:
        files.append(_read(script_of(framework, "kernels").gpu_module()))
    dependencies = _Dependencies(layout.finds_wheels)
    for file in files:
        dependencies.add_linked([file, *files])
    # Unless Python code preloads the libraries, the first native file opens them, using its own search path.
    openers = (files if layout.finds_wheels else files[:1]) or [_read(os.path.realpath(sys.executable))]
    for name in opened.names:
        dependencies.add(name, [[file, *files] for file in openers])

    linking = [file for file in files + dependencies.files if DRIVER in file.needed]
    linked = [symbol for file in linking for symbol in file.imports("cu") if re.match("cu[A-Z]", symbol)]
    symbols = sorted({*linked, *opened.driver_symbols})
    yield {
        "site": site,
        "code": _own_targets(files),
        "embedded_code": _all_targets(files),
        "built_cudnn": opened.cudnn,
        "toolkit": opened.toolkit,
        # A framework's NVRTC wrapper does not count, since it is loaded only when there is a GPU.
        "links_driver": any(file in linking and "nvrtc" not in os.path.basename(file.path) for file in files),
        "driver_symbols": symbols,
        "libraries": list(dependencies.found.values()),
    }
    if linking and not have_driver:
        load_stub(symbols)
    # Load every library before querying any version. To report its version, cuDNN 8.5 opens a sublibrary, and it
    # aborts if that sublibrary failed to find a driver symbol while loading.
    for step in (_load, _versions):
        for entry in dependencies.found.values():
            if "problem" not in entry:
                yield {"loading": entry["name"], "libraries": list(dependencies.found.values())}
                entry.update(step(entry["path"]))
    yield {"loading": None, "libraries": list(dependencies.found.values())}


def _read(path: str) -> Library:
    try:
        return Library(path)
    except Unreadable as error:
        raise OSError(f"{path} {error}") from None


def _cudnn_parts(library: Library) -> List[str]:
    """Return the sublibraries that cuDNN 8 and later open at the first convolution.

    The names are read from its strings.
    """
    match = re.fullmatch(r"libcudnn(?:_graph)?\.so\.([89]|\d\d).*", os.path.basename(os.path.realpath(library.path)))
    if not match:
        return []
    parts = re.findall(rb"libcudnn_\w+\.so", library.section(".rodata"))
    return [f"{part.decode()}.{match.group(1)}" for part in dict.fromkeys(parts)]


def _own_targets(files: List[Library]) -> List[str]:
    """Return the GPU targets that the framework's own kernels were compiled for.

    Only the first entries are read. The linker puts the framework's kernels before those of statically linked
    libraries, such as cuDNN and cuSPARSE, which have different targets.
    """
    for file in files:
        first = file.gpu_code()[:_SAMPLE_SIZE]
        if first:
            return Counter(first).most_common(1)[0][0].split()
    return []


def _all_targets(files: List[Library]) -> List[str]:
    # A file with a single entry has no kernels: nvcc's link step adds that entry to every file.
    per_file = [code for code in (file.gpu_code() for file in files) if len(code) > 1]
    return sorted({target for code in per_file for targets in code for target in targets.split()})


def _load(path: str) -> Dict[str, Any]:
    try:
        ctypes.CDLL(path)
    except OSError as error:
        return {"problem": str(error)}
    return {}


def _versions(path: str) -> Dict[str, Any]:
    library = ctypes.CDLL(path)
    facts: Dict[str, Any] = {}
    name = re.split("[-.]", os.path.basename(path))[0][3:]
    # All of these functions work without a GPU.
    if name in ("cublas", "cudnn") and hasattr(library, name + "GetCudartVersion"):
        number = getattr(library, name + "GetCudartVersion")()
        facts["cuda"] = f"{number // 1000}.{number % 1000 // 10}" if number > 0 else None
    if name == "cudnn":
        facts["version"] = cudnn_version(library.cudnnGetVersion())
    if name == "nvrtc":
        major, minor = ctypes.c_int(), ctypes.c_int()
        library.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
        facts["cuda"] = f"{major.value}.{minor.value}"
    if name == "cudart":
        facts["cuda"] = ".".join(os.path.basename(os.path.realpath(path)).partition(".so.")[2].split(".")[:2]) or None
    return facts
