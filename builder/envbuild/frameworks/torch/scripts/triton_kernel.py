"""Compiles a Triton kernel, and the C that launches it, for a GPU that need not be there.

Triton runs in a process of its own, where a stand-in for the driver is on LD_LIBRARY_PATH and nowhere else. That is
how Apptainer and GKE provide the real one, so the check covers Triton's search for it.
"""

import glob
import importlib
import importlib.util
import json
import os
import re
import subprocess
import sys
from typing import Any, Dict

# Triton reads a kernel's source from its file.
_KERNEL = """
import triton
import triton.language as tl

@triton.jit
def grow(x):
    places = x + tl.arange(0, 128)
    tl.store(places, tl.exp(tl.load(places)))
"""


def compile_kernel(capability: str, c_compiler: str, directory: str) -> Dict[str, Any]:
    """Compile in `directory`, and return the facts of the trial. Raise if no machine code comes of it."""
    _build_driver(c_compiler, directory)
    loader: Any = sys.modules[__name__].__loader__  # this module has no file in the environment under test
    for name, source in (("envbuild_kernel.py", _KERNEL), ("trial.py", loader.get_source(__name__))):
        with open(os.path.join(directory, name), "w") as file:
            file.write(source)
    path = ":".join(filter(None, [directory, os.environ.get("LD_LIBRARY_PATH")]))
    command = [sys.executable, os.path.join(directory, "trial.py"), capability, directory]
    done = subprocess.run(
        command, env=dict(os.environ, LD_LIBRARY_PATH=path), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = done.stdout.decode(errors="replace")
    sys.stderr.write(output)
    if done.returncode:
        errors = re.findall(r"^[\w.]*(?:Error|Exception)\b.*", output, re.MULTILINE)
        raise RuntimeError(errors[-1] if errors else f"Triton ended with status {done.returncode}")
    with open(os.path.join(directory, "facts.json")) as file:
        facts: Dict[str, Any] = json.load(file)
    return facts


def _build_driver(c_compiler: str, directory: str) -> None:
    """Build a libcuda in which every function of Triton's cuda.h says that there is no device."""
    spec = importlib.util.find_spec("triton")
    if not (spec and spec.origin):
        raise ModuleNotFoundError("No module named 'triton'")
    names = {"cuInit"}
    for header in glob.glob(os.path.join(glob.escape(os.path.dirname(spec.origin)), "*", "*", "include", "cuda.h")):
        with open(header, errors="replace") as file:
            names.update(re.findall(r"\bcu[A-Z]\w+", file.read()))
    aliases = "".join(f'int {name}(void) __attribute__((alias("no_device")));\n' for name in sorted(names))
    source = "static int no_device(void) { return 100; }\n" + aliases
    library = os.path.join(directory, "libcuda.so.1")
    command = [c_compiler, "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", library, "-xc", "-"]
    subprocess.run(command, input=source.encode(), check=True)
    os.symlink(library, os.path.join(directory, "libcuda.so"))


def _trial(capability: str, directory: str) -> Dict[str, Any]:
    kernel = importlib.import_module("envbuild_kernel").grow
    triton = importlib.import_module("triton")
    title = f"Triton {triton.__version__}"
    misses_driver = _replace_failing_lookups(directory)
    try:
        compiled = _compile(triton, kernel, int(capability.replace(".", "")))
    except (AttributeError, TypeError) as error:  # an unknown interface says nothing of Triton's health
        return {"untried": f"envbuild cannot drive {title} without a GPU ({error})"}
    if not compiled.asm["cubin"].startswith(b"\x7fELF"):
        raise RuntimeError("Triton wrote no machine code")
    return {"kernel": title, "misses_driver": misses_driver}


def _replace_failing_lookups(directory: str) -> bool:
    """Return whether Triton's own search misses the driver. If so, replace it, so that the rest can be tried."""
    is_missed = False
    for name, module in list(sys.modules.items()):
        if name.startswith("triton.") and "libcuda_dirs" in vars(module):
            try:
                directories = vars(module)["libcuda_dirs"]()
            except (AssertionError, OSError, subprocess.CalledProcessError):
                directories = []
            if not any(glob.glob(os.path.join(glob.escape(path), "libcuda.so*")) for path in directories):
                is_missed = True
                vars(module)["libcuda_dirs"] = lambda: [directory]
    return is_missed


def _compile(triton: Any, kernel: Any, number: int) -> Any:
    if int(triton.__version__.split(".")[0]) >= 3:
        importlib.import_module("triton.backends.nvidia.driver").CudaUtils()  # builds and loads its calls of the driver
        source = triton.compiler.ASTSource(kernel, {"x": "*fp32"})
        return triton.compile(source, target=triton.backends.compiler.GPUTarget("cuda", number, 32))
    # Before 3.0, compiling a kernel also builds and loads its launcher.
    if hasattr(triton.compiler, "ASTSource"):
        return triton.compile(triton.compiler.ASTSource(kernel, {0: "*fp32"}), target=("cuda", number))
    return triton.compile(kernel, signature={0: "*fp32"}, cc=number, num_warps=4, num_stages=2)


if __name__ == "__main__":
    with open(os.path.join(sys.argv[2], "facts.json"), "w") as result:
        json.dump(_trial(*sys.argv[1:]), result)
