"""Adapts Triton to the NVIDIA driver of the machine that it runs on. Installed by envbuild, and loaded by a .pth file.

Nothing happens until a program imports Triton. A TRITON_* variable that is already set is left alone.
"""

# Importing pathlib would slow every start of Python.
# ruff: noqa: PTH100, PTH110, PTH117, PTH118, PTH120, PTH207

import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader

_DRIVER_VARIABLE = "TRITON_LIBCUDA_PATH"
_ASSEMBLERS = {"ptxas": "TRITON_PTXAS_PATH", "ptxas-blackwell": "TRITON_PTXAS_BLACKWELL_PATH"}
# Where Triton 2.0 and 2.1 define libcuda_dirs. They ask whereis and ldconfig, which do not know the driver under
# Apptainer or on GKE, and they predate TRITON_LIBCUDA_PATH. https://github.com/pytorch/pytorch/issues/107960
_OLD_LOOKUPS = ("triton.compiler", "triton.common.build")
# Up to 3.3, Triton links with -lcuda, and some hosts have only libcuda.so.1. A linker script here bridges the names.
_LINKER_DIRECTORY = os.path.join(os.path.dirname(__file__), "envbuild_libcuda")


class _Finder:
    is_configured = False

    def find_spec(self, name, path=None, target=None):
        if name == "triton" and not self.is_configured:
            self.is_configured = True
            _configure()
        elif name in _OLD_LOOKUPS and os.environ.get(_DRIVER_VARIABLE):
            spec = PathFinder.find_spec(name, path)
            if spec and isinstance(spec.loader, SourceFileLoader):
                spec.loader = _LookupLoader(name, spec.origin)
                return spec
        return None


class _LookupLoader(SourceFileLoader):
    def exec_module(self, module):
        super().exec_module(module)
        if "libcuda_dirs" in vars(module):
            directory = os.environ[_DRIVER_VARIABLE]
            module.libcuda_dirs = lambda: [directory]


def _configure():
    import ctypes

    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return
    # Nothing here calls cuInit, so the program can still fork and set CUDA_VISIBLE_DEVICES.
    library = (ctypes.c_char_p * 4)()  # Dl_info, which starts with the file's path
    if ctypes.CDLL("libdl.so.2").dladdr(driver.cuInit, library):
        _use_driver(os.path.dirname(os.path.abspath(os.fsdecode(library[0]))))
    version = ctypes.c_int()
    if hasattr(driver, "cuDriverGetVersion") and driver.cuDriverGetVersion(ctypes.byref(version)) == 0:
        _use_assemblers(version.value // 1000)


def _use_driver(directory):
    """Have Triton link against the driver that the dynamic loader finds."""
    if not os.path.exists(os.path.join(directory, "libcuda.so.1")):
        return
    os.environ.setdefault(_DRIVER_VARIABLE, directory)
    searched = [entry for entry in os.environ.get("LIBRARY_PATH", "").split(":") if entry]
    if not os.path.exists(os.path.join(directory, "libcuda.so")) and _LINKER_DIRECTORY not in searched:
        os.environ["LIBRARY_PATH"] = ":".join([*searched, _LINKER_DIRECTORY, directory])


def _use_assemblers(driver_major):
    """Replace each ptxas of Triton's whose output the driver would refuse, because it is from a later CUDA major.

    A later driver keeps Triton's own, which knows more GPUs. https://github.com/pytorch/pytorch/issues/119054
    """
    import glob

    on_path = [os.path.join(directory, "ptxas") for directory in os.get_exec_path() if os.path.isabs(directory)]
    candidates = list(filter(os.path.isfile, on_path))
    spec = PathFinder.find_spec("triton")
    if not (candidates and spec and spec.origin):
        return
    for name, variable in _ASSEMBLERS.items():
        bundled = glob.glob(os.path.join(glob.escape(os.path.dirname(spec.origin)), "*", "*", "bin", name))
        if variable not in os.environ and any(_cuda_major(path) > driver_major for path in bundled):
            replacement = next((path for path in candidates if _cuda_major(path) == driver_major), None)
            if replacement:
                os.environ[variable] = replacement


def _cuda_major(ptxas):
    """Return the CUDA major version of a ptxas, or 0 if it does not run."""
    import re
    import subprocess

    try:
        match = re.search(rb"release (\d+)\.", subprocess.check_output([ptxas, "--version"]))
    except (OSError, subprocess.CalledProcessError):
        return 0
    return int(match[1]) if match else 0


sys.meta_path.insert(0, _Finder())
