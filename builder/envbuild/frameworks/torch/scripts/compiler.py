"""Tests torch.compile, with or without a GPU. It relies on Triton for a GPU, and on a C++ compiler for the CPU."""

import ctypes
import importlib
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from typing import Any, Callable, Dict, List, Optional

import torch

from ...scripts import problem
from .triton_kernel import compile_kernel

_STEPS = 3
_CPP = """
#include <Python.h>
#include <omp.h>
#include <numeric>
extern "C" int answer() { return std::gcd(84, 126) + (omp_get_max_threads() < 1); }
"""


def run(gpu: bool, capability: Optional[str]) -> Dict[str, Any]:
    """Run a few training steps with and without torch.compile, and return the losses of both.

    If `gpu` is true, the steps are fully compiled and run on the GPU. Otherwise they are only traced, because a full
    CPU compilation takes half a minute. The C++ compiler is then tested separately, and so is Triton if `capability` is
    set.
    """
    cpp, c = os.environ.get("CXX", "g++"), os.environ.get("CC", "gcc")
    if not gpu:
        for program in (cpp, c) if capability else (cpp,):
            if not shutil.which(program):
                return {"missing_program": program}
    with tempfile.TemporaryDirectory() as directory:
        # Empty caches force a real compilation.
        os.environ.update(
            TORCHINDUCTOR_CACHE_DIR=directory, TRITON_CACHE_DIR=directory, TORCHINDUCTOR_COMPILE_THREADS="1"
        )
        try:
            compiled = torch.compile(_loss, backend="inductor" if gpu else "eager", fullgraph=True)
        except RuntimeError as error:
            if re.search(r"Python 3\.\d+", str(error)):
                return {"unsupported": str(error)}
            raise
        device = "cuda" if gpu else "cpu"
        facts = {"losses": _train(compiled, device), "expected": _train(_loss, device)}
        if gpu:
            return facts
        _build_cpp(cpp, directory)
        return dict(facts, compiler=cpp, **(compile_kernel(capability, c, directory) if capability else {}))


def _loss(inputs: Any, weight: Any) -> Any:
    return (torch.tanh(inputs * weight) - 0.5).square().mean()


def _train(loss_of: Callable[[Any, Any], Any], device: str) -> List[float]:
    inputs = torch.linspace(-1, 1, problem.FEATURES, device=device)
    weight = torch.ones(problem.FEATURES, device=device, requires_grad=True)
    losses = []
    for _ in range(_STEPS):
        loss = loss_of(inputs, weight)
        (gradient,) = torch.autograd.grad(loss, [weight])
        with torch.no_grad():
            weight -= problem.FEATURES * gradient
        losses.append(loss.item())
    return losses


def _build_cpp(compiler: str, directory: str) -> None:
    """Build and load a library that needs the same features as PyTorch's generated code: C++17, OpenMP and Python.h."""
    importlib.import_module("torch.utils.cpp_extension")  # Inductor imports this module, which needs setuptools
    library = os.path.join(directory, "answer.so")
    options = ["-std=c++17", "-fopenmp", "-shared", "-fPIC", "-I" + sysconfig.get_path("include")]
    subprocess.run([compiler, *options, "-o", library, "-xc++", "-"], input=_CPP.encode(), check=True)
    if ctypes.CDLL(library).answer() != 42:
        raise RuntimeError(f"a test library built by {compiler} returned a wrong result")
