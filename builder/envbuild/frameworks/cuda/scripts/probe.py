"""Tests libnvvm by compiling a function that calls into libdevice, as Numba does for each of its kernels."""

import ctypes
import os
from ctypes import byref, c_int, c_size_t, c_void_p

_LAYOUT = (
    "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64"
    "-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
)
_SOURCE = """
target triple = "nvptx64-nvidia-cuda"
target datalayout = "{layout}"
declare float @__nv_tanhf(float)
define float @wave(float %x) {{
  %y = call float @__nv_tanhf(float %x)
  ret float %y
}}
!nvvmir.version = !{{!0}}
!0 = !{{i32 {major}, i32 {minor}}}
"""


def probe(capability: str) -> str:
    nvvm, program = ctypes.CDLL("libnvvm.so"), c_void_p()
    version = [c_int() for _ in range(4)]
    nvvm.nvvmIRVersion(*map(byref, version))
    major, minor = version[0].value, version[1].value
    layout = _LAYOUT if (major, minor) >= (1, 8) else _LAYOUT.replace("-i128:128:128", "")
    source = _SOURCE.format(layout=layout, major=major, minor=minor).encode()
    with open(os.path.join(os.environ["CUDA_HOME"], "nvvm/libdevice/libdevice.10.bc"), "rb") as file:
        libdevice = file.read()

    nvvm.nvvmCreateProgram(byref(program))
    nvvm.nvvmAddModuleToProgram(program, source, c_size_t(len(source)), b"wave")
    nvvm.nvvmLazyAddModuleToProgram(program, libdevice, c_size_t(len(libdevice)), b"libdevice")
    options = (ctypes.c_char_p * 1)(b"-arch=compute_" + capability.replace(".", "").encode())
    if nvvm.nvvmCompileProgram(program, 1, options) != 0:
        size = c_size_t()
        nvvm.nvvmGetProgramLogSize(program, byref(size))
        log = ctypes.create_string_buffer(size.value + 1)
        nvvm.nvvmGetProgramLog(program, log)
        raise RuntimeError("libnvvm cannot compile: " + " ".join(log.value.decode(errors="replace").split()))
    return f"libnvvm compiled a function with libdevice for compute capability {capability}"
