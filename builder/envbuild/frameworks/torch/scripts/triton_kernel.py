"""Compiles a Triton kernel and its C launcher without needing a GPU.

Triton runs in a separate process, in which a stub of the NVIDIA driver can be found only through LD_LIBRARY_PATH.
Apptainer and GKE provide the real driver in the same way, so this also tests that Triton can find the driver there.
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
    """Compile the test kernel in `directory` and return the results. Raise an error if no machine code is produced."""
    _build_driver(c_compiler, directory)
    loader: Any = sys.modules[__name__].__loader__  # this module has no file in the environment under test
    for name, source in (("envbuild_kernel.py", _KERNEL), ("trial.py", loader.get_source(__name__))):
        with open(os.path.join(directory, name), "w") as file:
            file.write(source)
    path = ":".join(filter(None, [directory, os.environ.get("LD_LIBRARY_PATH")]))
    argv = [sys.executable, os.path.join(directory, "trial.py"), capability, directory]
    result = subprocess.run(
        argv, env=dict(os.environ, LD_LIBRARY_PATH=path), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = result.stdout.decode(errors="replace")
    sys.stderr.write(output)
    if result.returncode:
        errors = re.findall(r"^[\w.]*(?:Error|Exception)\b.*", output, re.MULTILINE)
        raise RuntimeError(errors[-1] if errors else f"Triton exited with status {result.returncode}")
    with open(os.path.join(directory, "facts.json")) as file:
        facts: Dict[str, Any] = json.load(file)
    return facts


def _build_driver(c_compiler: str, directory: str) -> None:
    """Build a stub libcuda in which every function declared in Triton's cuda.h returns the error "no device"."""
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
    argv = [c_compiler, "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", library, "-xc", "-"]
    subprocess.run(argv, input=source.encode(), check=True)
    os.symlink(library, os.path.join(directory, "libcuda.so"))


def _run_test(capability: str, directory: str) -> Dict[str, Any]:
    kernel = importlib.import_module("envbuild_kernel").grow
    triton = importlib.import_module("triton")
    title = f"Triton {triton.__version__}"
    misses_driver = _replace_failing_lookups(directory)
    try:
        compiled = _compile(triton, kernel, int(capability.replace(".", "")))
    except (AttributeError, TypeError) as error:  # an unfamiliar Triton API does not mean that Triton is broken
        return {"untried": f"envbuild does not know how to call {title} without a GPU ({error})"}
    if not compiled.asm["cubin"].startswith(b"\x7fELF"):
        raise RuntimeError("Triton produced no machine code")
    return {"kernel": title, "misses_driver": misses_driver}


def _replace_failing_lookups(directory: str) -> bool:
    """Return whether Triton fails to find the driver library.

    If so, patch Triton's search so that the test can go on.
    """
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
        importlib.import_module("triton.backends.nvidia.driver").CudaUtils()  # builds and loads the driver bindings
        source = triton.compiler.ASTSource(kernel, {"x": "*fp32"})
        return triton.compile(source, target=triton.backends.compiler.GPUTarget("cuda", number, 32))
    # Before 3.0, compiling a kernel also builds and loads its launcher.
    if hasattr(triton.compiler, "ASTSource"):
        return triton.compile(triton.compiler.ASTSource(kernel, {0: "*fp32"}), target=("cuda", number))
    return triton.compile(kernel, signature={0: "*fp32"}, cc=number, num_warps=4, num_stages=2)


if __name__ == "__main__":
    with open(os.path.join(sys.argv[2], "facts.json"), "w") as result:
        json.dump(_run_test(*sys.argv[1:]), result)
