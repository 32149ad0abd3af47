"""Builds a test library with nvcc, as a CUDA extension's build would, then loads it and lists its GPU targets."""

import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
from typing import Any, Dict, List

from ...frameworks.scripts.elf import Library

_SOURCE = """
#include <cub/block/block_reduce.cuh>
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <cusparse.h>
__global__ void total(float *x) {
  __shared__ cub::BlockReduce<float, 64>::TempStorage room;
  x[0] = cub::BlockReduce<float, 64>(room).Sum(tanhf(x[threadIdx.x]));
}
extern "C" void launch(float *x) { total<<<1, 64>>>(x); }
"""


def main(capabilities: List[str]) -> Dict[str, Any]:
    """Build the test library for the first of the GPU compute `capabilities` that nvcc supports."""
    nvcc = shutil.which("nvcc")
    if not nvcc:
        return {"problem": "there is no nvcc on PATH"}
    listing = _run([nvcc, "--list-gpu-code"])
    if listing.returncode:
        return {"problem": _reason(listing)}
    capability = next((candidate for candidate in capabilities if _target(candidate) in listing.stdout.split()), None)
    if not capability:
        return {"problem": "nvcc supports none of the compute capabilities " + ", ".join(capabilities)}
    with tempfile.TemporaryDirectory() as directory:
        source, library = os.path.join(directory, "total.cu"), os.path.join(directory, "total.so")
        with open(source, "w") as file:
            file.write(_SOURCE)
        options = ["-arch=" + _target(capability), "-shared", "-Xcompiler", "-fPIC"]
        result = _run([nvcc, *options, source, "-o", library, "-lcudart"])
        sys.stderr.write(result.stdout)
        if result.returncode:
            return {"problem": _reason(result)}
        ctypes.CDLL(library)
        return {"capability": capability, "code": " ".join(Library(library).gpu_code()).split()}


def _target(capability: str) -> str:
    return "sm_" + capability.replace(".", "")


def _run(argv: List[str]) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")


def _reason(result: "subprocess.CompletedProcess[str]") -> str:
    lines = [line.strip() for line in result.stdout.splitlines() if line.strip()]
    errors = [line for line in lines if "error" in line or "fatal" in line]
    return (errors or lines or [f"nvcc exited with status {result.returncode}"])[0][:300]
