"""Builds a library with nvcc as an extension's build would, loads it, and reads which GPU code it holds."""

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
    """Compile for the first of `capabilities` that nvcc knows."""
    nvcc = shutil.which("nvcc")
    if not nvcc:
        return {"problem": "there is no nvcc on PATH"}
    known = _run([nvcc, "--list-gpu-code"])
    if known.returncode:
        return {"problem": _reason(known)}
    capability = next((one for one in capabilities if _target(one) in known.stdout.split()), None)
    if not capability:
        return {"problem": "it knows none of the capabilities " + ", ".join(capabilities)}
    with tempfile.TemporaryDirectory() as directory:
        source, library = os.path.join(directory, "total.cu"), os.path.join(directory, "total.so")
        with open(source, "w") as file:
            file.write(_SOURCE)
        options = ["-arch=" + _target(capability), "-shared", "-Xcompiler", "-fPIC"]
        done = _run([nvcc, *options, source, "-o", library, "-lcudart"])
        sys.stderr.write(done.stdout)
        if done.returncode:
            return {"problem": _reason(done)}
        ctypes.CDLL(library)
        return {"capability": capability, "code": " ".join(Library(library).gpu_code()).split()}


def _target(capability: str) -> str:
    return "sm_" + capability.replace(".", "")


def _run(command: List[str]) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")


def _reason(done: "subprocess.CompletedProcess[str]") -> str:
    lines = [line.strip() for line in done.stdout.splitlines() if line.strip()]
    errors = [line for line in lines if "error" in line or "fatal" in line]
    return (errors or lines or [f"it ended with status {done.returncode}"])[0][:300]
