"""Makes Theano 0.8 compile, without a GPU, the CUDA code that it normally compiles with nvcc on first use."""

import importlib
import os
import tempfile
from typing import Any, Dict

from ...scripts.elf import Library


def gpu_module() -> str:
    """Return the path of Theano's cuda_ndarray module, which Theano compiles or takes from its cache on import."""
    cuda = _import_cuda_backend()
    if not hasattr(cuda, "CudaNdarray"):  # Theano logs the cause instead of raising it
        raise RuntimeError("Theano could not compile and load its GPU module, cuda_ndarray")
    return str(cuda.cuda_ndarray_so)


def compile_convolution(capability: str) -> Dict[str, Any]:
    """Build and load the convolution that Theano uses without cuDNN, for a GPU of the given compute capability."""
    gpu_module()
    cuda, theano = _import_cuda_backend(), importlib.import_module("theano")
    major, minor = map(int, capability.split("."))
    # Fake the only GPU properties that Theano reads in order to compile.
    cuda.use.device_number = 0
    cuda.device_properties = lambda number: {"major": major, "minor": minor}

    operation = importlib.import_module("theano.sandbox.cuda.blas").GpuCorrMM()
    operands = [cuda.CudaNdarrayType([False] * 4)() for _ in range(2)]
    graph = theano.gof.FunctionGraph(operands, [operation(*operands)])
    with tempfile.TemporaryDirectory() as parent:  # an empty directory forces a real compilation
        directory = os.path.join(parent, "convolution")
        os.mkdir(directory)
        module = theano.gof.CLinker().accept(graph).compile_cmodule(directory)
        code = " ".join(Library(module.__file__).gpu_code()).split()
    return {"operation": type(operation).__name__, "code": sorted(set(code))}


def _import_cuda_backend() -> Any:
    # If forced onto the CPU, Theano compiles no CUDA code. If told to use a GPU, it looks for a real one.
    os.environ["THEANO_FLAGS"] = os.environ.get("THEANO_FLAGS", "") + ",device=cpu,force_device=False"
    return importlib.import_module("theano.sandbox.cuda")
