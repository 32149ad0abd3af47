"""Print, as JSON, the GPUs that CUDA shows to a process in this container, or else the error."""

import ctypes
import json
import os
import signal
import sys
from typing import Any, Dict

_SECONDS = 90
_CAPABILITY = (75, 76)  # CUDA's attribute IDs for the major and minor compute capability


def ask() -> Dict[str, Any]:
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        return {"error": str(error)}
    status = cuda.cuInit(0)
    if status:
        name = ctypes.c_char_p()
        cuda.cuGetErrorName(status, ctypes.byref(name))
        return {"error": f"cuInit gave {(name.value or b'error').decode()} ({status})"}

    def number(function: Any, *arguments: int) -> int:
        value = ctypes.c_int()
        function(ctypes.byref(value), *arguments)
        return value.value

    gpus = []
    for ordinal in range(number(cuda.cuDeviceGetCount)):
        device, title = number(cuda.cuDeviceGet, ordinal), ctypes.create_string_buffer(256)
        cuda.cuDeviceGetName(title, len(title), device)
        capability = ".".join(str(number(cuda.cuDeviceGetAttribute, part, device)) for part in _CAPABILITY)
        gpus.append({"name": title.value.decode(errors="replace"), "capability": capability})
    version = number(cuda.cuDriverGetVersion) if hasattr(cuda, "cuDriverGetVersion") else 0
    return {"gpus": gpus, "cuda": f"{version // 1000}.{version % 1000 // 10}" if version else None}


if __name__ == "__main__":
    signal.alarm(_SECONDS)  # a driver that hangs must not leave the container behind
    sys.stdout.write("\n" + json.dumps({"visible": os.environ.get("CUDA_VISIBLE_DEVICES"), **ask()}) + "\n")
