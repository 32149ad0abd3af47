"""What Theano 0.8 compiles with nvcc on first use, compiled by Theano itself with no GPU at hand."""

import importlib
import os
import tempfile
from typing import Any, Dict

from ...scripts.elf import Library


def gpu_module() -> str:
    """The path of cuda_ndarray. Importing the back end compiles and loads it, or takes it from Theano's cache."""
    cuda = _back_end()
    if not hasattr(cuda, "CudaNdarray"):  # Theano has only logged why
        raise RuntimeError("Theano could not compile and load its GPU module, cuda_ndarray")
    return str(cuda.cuda_ndarray_so)


def compile_convolution(capability: str) -> Dict[str, Any]:
    """Build and load the convolution that Theano takes where there is no cuDNN, as it would on such a card."""
    gpu_module()
    cuda, theano = _back_end(), importlib.import_module("theano")
    major, minor = map(int, capability.split("."))
    # These are all that it asks of the card in order to compile.
    cuda.use.device_number = 0
    cuda.device_properties = lambda number: {"major": major, "minor": minor}

    operation = importlib.import_module("theano.sandbox.cuda.blas").GpuCorrMM()
    operands = [cuda.CudaNdarrayType([False] * 4)() for _ in range(2)]
    graph = theano.gof.FunctionGraph(operands, [operation(*operands)])
    with tempfile.TemporaryDirectory() as parent:  # what is in a cache would prove nothing
        directory = os.path.join(parent, "convolution")
        os.mkdir(directory)
        module = theano.gof.CLinker().accept(graph).compile_cmodule(directory)
        code = " ".join(Library(module.__file__).gpu_code()).split()
    return {"operation": type(operation).__name__, "code": sorted(set(code))}


def _back_end() -> Any:
    # With force_device and the CPU it would not compile, and with a GPU it would look for one.
    os.environ["THEANO_FLAGS"] = os.environ.get("THEANO_FLAGS", "") + ",device=cpu,force_device=False"
    return importlib.import_module("theano.sandbox.cuda")
