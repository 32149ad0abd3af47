"""Compiles a CUDA kernel with NVRTC and runs it on the GPU, using only Python's standard library."""

import ctypes
import math
import os
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import Any, Dict, List, Tuple

from ...scripts.toolkit import sonames

_KERNEL = b'extern "C" __global__ void wave(float *x) { x[threadIdx.x] = tanhf(x[threadIdx.x]); }'
_INPUTS = [number / 16 - 2 for number in range(64)]
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76


def describe() -> Dict[str, Any]:
    return {"version": os.environ["CUDA_VERSION"], "cuda_build": True}


def compute(gpu: bool) -> Tuple[str, List[float], List[float]]:
    if not gpu:
        return "cpu", [], []
    driver = ctypes.CDLL("libcuda.so.1")
    device, major, minor, context = c_int(), c_int(), c_int(), c_void_p()
    _call(driver.cuInit, 0)
    _call(driver.cuDeviceGet, byref(device), 0)
    _call(driver.cuDeviceGetAttribute, byref(major), _CAPABILITY_MAJOR, device)
    _call(driver.cuDeviceGetAttribute, byref(minor), _CAPABILITY_MINOR, device)
    _call(driver.cuDevicePrimaryCtxRetain, byref(context), device)
    _call(driver.cuCtxSetCurrent, context)

    module, function, memory = c_void_p(), c_void_p(), c_uint64()
    values = (ctypes.c_float * len(_INPUTS))(*_INPUTS)
    size = c_size_t(ctypes.sizeof(values))
    _call(driver.cuModuleLoadData, byref(module), _compile(10 * major.value + minor.value))
    _call(driver.cuModuleGetFunction, byref(function), module, b"wave")
    _call(driver.cuMemAlloc_v2, byref(memory), size)
    _call(driver.cuMemcpyHtoD_v2, memory, values, size)
    arguments = (c_void_p * 1)(ctypes.addressof(memory))
    _call(driver.cuLaunchKernel, function, 1, 1, 1, len(values), 1, 1, 0, None, arguments, None)
    _call(driver.cuMemcpyDtoH_v2, values, memory, size)
    return "cuda:0", list(values), [math.tanh(value) for value in _INPUTS]


def _compile(architecture: int) -> "ctypes.Array[ctypes.c_char]":
    """Compile the test kernel for a GPU architecture, such as 86.

    Machine code is preferred to PTX, because a driver rejects PTX from a toolkit that is newer than the driver.
    """
    nvrtc = ctypes.CDLL(sonames(os.environ["CUDA_VERSION"])["nvrtc"])
    kinds = [("sm", "CUBIN")] if hasattr(nvrtc, "nvrtcGetCUBIN") else []
    targets = [
        (kind, form, number) for kind, form in kinds for number in range(architecture, architecture // 10 * 10 - 1, -1)
    ]
    targets += [("compute", "PTX", number) for number in range(architecture, 29, -1)]
    for kind, form, number in targets:
        program, size = c_void_p(), c_size_t()
        _call(nvrtc.nvrtcCreateProgram, byref(program), _KERNEL, b"wave.cu", 0, None, None)
        options = (ctypes.c_char_p * 1)(f"--gpu-architecture={kind}_{number}".encode())
        if nvrtc.nvrtcCompileProgram(program, 1, options) == 0:
            _call(getattr(nvrtc, f"nvrtcGet{form}Size"), program, byref(size))
            code = ctypes.create_string_buffer(size.value)
            _call(getattr(nvrtc, f"nvrtcGet{form}"), program, code)
            return code
    raise RuntimeError(f"NVRTC cannot compile any code that runs on a GPU of compute capability {architecture / 10}")


def _call(function: Any, *arguments: Any) -> None:
    status = function(*arguments)
    if status != 0:
        raise RuntimeError(f"{function.__name__} returned error {status}")
