"""Tests that CuPy can compile a kernel with its own headers, as it does when it first uses a GPU."""

import importlib
import os
import tempfile
from typing import Any

from ...scripts.layouts import matching

# Half precision needs CUDA's own headers, which are the files that installations most often lack.
_HEADERS = '#include "cupy/complex.cuh"\n#include "cupy/carray.cuh"\n'
_LATER_HEADER = '#if __has_include("cupy/float16.cuh")\n#include "cupy/float16.cuh"\n#endif\n'
_SOURCE = 'extern "C" __global__ void wave(float16 *x) { x[threadIdx.x] = tanh(float(x[threadIdx.x])); }\n'


class _Compiled(Exception):
    """Raised to stop CuPy before it loads the compiled kernel, since loading needs a GPU."""


def probe(capability: str) -> str:
    with tempfile.TemporaryDirectory() as cache:  # an empty cache forces a real compilation
        os.environ["CUPY_CACHE_DIR"] = cache
        cupy = importlib.import_module("cupy")
        compile_kernel = (
            _compile_as_on_first_use if int(cupy.__version__.partition(".")[0]) >= 13 else _compile_with_bundled_headers
        )
        compile_kernel(cupy, capability.replace(".", ""))
    return f"CuPy compiled a half-precision kernel for compute capability {capability}"


def _compile_as_on_first_use(cupy: Any, architecture: str) -> None:
    compiler = cupy.cuda.compiler
    # Bypass CuPy's per-GPU memoization, which queries the driver.
    compiler._get_arch_for_options_for_nvrtc = compiler._get_arch_for_options_for_nvrtc.__wrapped__
    compiler._get_arch = lambda: architecture
    compile_program = compiler._NVRTCProgram.compile

    def compile_and_stop(program: Any, *arguments: Any, **options: Any) -> Any:
        result = compile_program(program, *arguments, **options)
        if _SOURCE in program.src:
            raise _Compiled
        return result

    compiler._NVRTCProgram.compile = compile_and_stop
    try:
        cupy._core.core.compile_with_cache(_LATER_HEADER + _SOURCE, arch=architecture)
    except _Compiled:
        return
    raise RuntimeError("CuPy did not call NVRTC")


def _compile_with_bundled_headers(cupy: Any, architecture: str) -> None:
    """Compile the kernel with CuPy 12 or earlier.

    These releases ask the driver which bundled copy of the CUDA headers to use, so this function chooses the copy
    itself.
    """
    compiler = importlib.import_module("cupy.cuda.compiler")
    major, minor = compiler.nvrtc.getVersion()
    [include] = matching(os.path.dirname(cupy.__file__), "*core/include")
    copies = matching(include, f"cupy/_cuda/cuda-{major}.{minor}") or matching(include, f"cupy/_cuda/cuda-{major}")
    directories = [include, *copies, os.environ.get("CUDA_PATH", "/usr/local/cuda") + "/include"]
    options = ["--std=c++11", f"-arch=compute_{architecture}", *("-I" + directory for directory in directories)]
    compiler._NVRTCProgram(_HEADERS + _SOURCE).compile(tuple(options))
