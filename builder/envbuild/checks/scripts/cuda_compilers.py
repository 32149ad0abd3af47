"""Tests the CUDA compilers that a framework calls during training: ptxas, libdevice and NVRTC. No GPU is needed."""

import ctypes
import os
import re
import shutil
import struct
import subprocess
import tempfile
from typing import Any, Callable, Dict, List, Optional

from ...frameworks.scripts.layouts import in_wheels, matching

_KERNEL = b'extern "C" __global__ void wave(float *x) { x[threadIdx.x] = tanhf(x[threadIdx.x]); }'
_PTX = ".version 5.0\n.target sm_30\n.address_size 64\n.visible .entry nothing() { ret; }\n"
_LIBDEVICE = "nvvm/libdevice/libdevice.10.bc"


def xla(
    capabilities: List[str], *, site: str, toolkit: Optional[str], finds_wheels: bool, directories: List[str]
) -> Dict[str, Any]:
    """Find ptxas and libdevice in the directories that XLA searches, and test both."""
    roots = re.findall(r"--xla_gpu_cuda_data_dir=[\"']?([^\s\"']+)", os.environ.get("XLA_FLAGS", ""))
    if finds_wheels:
        roots += in_wheels("cuda_nvcc") + in_wheels("cu[0-9]*")
    roots += matching(site, *directories)
    roots += [root for root in (toolkit, "/usr/local/cuda") if root]
    ptxas = next(filter(None, [shutil.which(root + "/bin/ptxas") for root in roots]), None) or shutil.which("ptxas")
    libdevice = next((path for root in roots for path in matching(root, _LIBDEVICE)), None)
    searched = ", ".join(dict.fromkeys(roots))
    facts: Dict[str, Any] = {
        "ptxas": {"problem": f"Couldn't invoke ptxas: it is not on PATH, nor in the bin directory of {searched}"},
        "libdevice": {"problem": f"libdevice not found at {_LIBDEVICE} under {searched}"},
    }
    if ptxas:
        facts["ptxas"] = _first_supported(ptxas, capabilities, _assemble)
    if libdevice:
        facts["libdevice"] = {"path": libdevice, "problem": _bitcode_problem(libdevice)}
    return facts


def main(
    capabilities: List[str], nvrtc: Optional[str] = None, xla_search: Optional[Dict[str, Any]] = None
) -> Dict[str, Any]:
    facts = xla(capabilities, **xla_search) if xla_search else {}
    if nvrtc:
        facts["nvrtc"] = _first_supported(nvrtc, capabilities, _compile)
    return facts


def _first_supported(
    path: str, capabilities: List[str], attempt: Callable[[str, str], Optional[str]]
) -> Dict[str, Any]:
    """Return the first of `capabilities` that the compiler can target, or else the most informative error."""
    problems = []
    for capability in capabilities:
        try:
            problem = attempt(path, capability.replace(".", ""))
        except OSError as error:
            problem = str(error)
        if problem is None:
            return {"path": path, "capability": capability}
        problems.append(" ".join(problem.split())[:300])
    # Prefer any other error to "unknown architecture", which would hide the real problem.
    real = [problem for problem in problems if not re.search("gpu-name|gpu-architecture", problem)]
    return {"path": path, "problem": (real or problems)[0]}


def _assemble(ptxas: str, architecture: str) -> Optional[str]:
    with tempfile.TemporaryDirectory() as directory:
        source, output = os.path.join(directory, "test.ptx"), os.path.join(directory, "test.cubin")
        with open(source, "w") as file:
            file.write(_PTX)
        argv = [ptxas, "-arch=sm_" + architecture, source, "-o", output]
        result = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if result.returncode == 0 and os.path.isfile(output):
            return None
        return (
            result.stdout.decode(errors="replace") or f"ptxas wrote no code and exited with status {result.returncode}"
        )


def _compile(path: str, architecture: str) -> Optional[str]:
    nvrtc, program, size = ctypes.CDLL(path), ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), _KERNEL, b"wave.cu", 0, None, None)
    options = (ctypes.c_char_p * 1)(b"--gpu-architecture=compute_" + architecture.encode())
    status = nvrtc.nvrtcCompileProgram(program, 1, options)
    if status == 0:
        return None
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value + 1)
    nvrtc.nvrtcGetProgramLog(program, log)
    return log.value.decode(errors="replace") or f"nvrtcCompileProgram returned error {status}"


def _bitcode_problem(path: str) -> Optional[str]:
    """Return a message if the libdevice file is damaged, or None if its LLVM bitcode blocks are complete.

    The file's structure is checked because only a compilation on a GPU would really link it.
    """
    with open(path, "rb") as file:
        data = file.read()
    if data[:4] != b"BC\xc0\xde":
        return f"{path} is not LLVM bitcode"
    position, blocks = 4, set()
    while position + 8 <= len(data) and data[position] & 3 == 1:
        header, words = struct.unpack_from("<II", data, position)
        blocks.add(header >> 2 & 0xFF)
        position += 8 + 4 * words
    return f"{path} is truncated" if position > len(data) or 8 not in blocks else None  # block 8 is the module
