"""Compiles a Triton kernel, and the C that launches it, for a card that need not be there."""

import ctypes
import glob
import importlib
import os
import re
import subprocess
import sys
from typing import Any

# Triton reads a kernel's source from its file.
_KERNEL = """
import triton
import triton.language as tl

@triton.jit
def grow(x):
    places = x + tl.arange(0, 128)
    tl.store(places, tl.exp(tl.load(places)))
"""


class UnknownInterface(Exception):
    """This release of Triton is called otherwise than those that are known here, which says nothing of its health."""


def compile_kernel(capability: str, c_compiler: str, folder: str) -> str:
    """Compile in `folder`, and say by what. It raises if no machine code comes of it."""
    with open(os.path.join(folder, "envbuild_kernel.py"), "w") as file:
        file.write(_KERNEL)
    sys.path.insert(0, folder)
    importlib.invalidate_caches()
    kernel = importlib.import_module("envbuild_kernel").grow
    triton = importlib.import_module("triton")
    title = f"Triton {triton.__version__}"
    try:
        compiled = _compile(triton, kernel, int(capability.replace(".", "")), c_compiler, folder)
    except (AttributeError, TypeError) as error:
        raise UnknownInterface(f"envbuild cannot drive {title} without a GPU ({error})") from error
    if not compiled.asm["cubin"].startswith(b"\x7fELF"):
        raise RuntimeError("Triton wrote no machine code")
    return title


def _compile(triton: Any, kernel: Any, number: int, c_compiler: str, folder: str) -> Any:
    if int(triton.__version__.split(".")[0]) >= 3:
        driver = importlib.import_module("triton.backends.nvidia.driver")
        _stand_in_for_driver(triton, c_compiler, folder)
        driver.CudaUtils()  # builds and loads the C through which it calls the driver
        source = triton.compiler.ASTSource(kernel, {"x": "*fp32"})
        return triton.compile(source, target=triton.backends.compiler.GPUTarget("cuda", number, 32))
    # Before 3.0, compiling a kernel also builds and loads its launcher.
    _stand_in_for_driver(triton, c_compiler, folder)
    if hasattr(triton.compiler, "ASTSource"):
        return triton.compile(triton.compiler.ASTSource(kernel, {0: "*fp32"}), target=("cuda", number))
    return triton.compile(kernel, signature={0: "*fp32"}, cc=number, num_warps=4, num_stages=2)


def _stand_in_for_driver(triton: Any, c_compiler: str, folder: str) -> None:
    """Give Triton a libcuda to link and load, in which every function of its cuda.h says that there is no device."""
    pattern = os.path.join(glob.escape(os.path.dirname(triton.__file__)), "*", "*", "include", "cuda.h")
    names = {"cuInit"}
    for header in glob.glob(pattern):
        with open(header, errors="replace") as file:
            names.update(re.findall(r"\bcu[A-Z]\w+", file.read()))
    aliases = "".join(f'int {name}(void) __attribute__((alias("no_device")));\n' for name in sorted(names))
    source = "static int no_device(void) { return 100; }\n" + aliases
    library = os.path.join(folder, "libcuda.so.1")
    command = [c_compiler, "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", library, "-xc", "-"]
    subprocess.run(command, input=source.encode(), check=True)
    os.symlink(library, os.path.join(folder, "libcuda.so"))
    ctypes.CDLL(library)
    for name, module in list(sys.modules.items()):
        if name.startswith("triton.") and "libcuda_dirs" in vars(module):
            vars(module)["libcuda_dirs"] = lambda: [folder]
