"""Reports the Python version, the installed packages and the NVIDIA driver's GPUs, without importing a framework."""

import ctypes
import importlib.util
import os
import platform
from typing import Any, Dict, Iterator, List, Optional

from ...frameworks.scripts.lookup import script_of
from .distributions import versions
from .loader import locate
from .stub import DRIVER

_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76


def main(
    modules: List[str], front_ends: Dict[str, Optional[str]], lock_path: Optional[str], lock_limit: int
) -> Iterator[Dict[str, Any]]:
    """Yield facts about the environment. `front_ends` maps each front end to the variable that selects its back end."""
    yield {
        "python": platform.python_version(),
        "system": platform.system(),
        "distributions": versions(),
        "modules": [name for name in modules if _is_installed(name)],
        "backends": {
            name: (variable and os.environ.get(variable)) or script_of(name, "backend").configured()
            for name, variable in front_ends.items()
        },
        "visible_devices": os.environ.get("CUDA_VISIBLE_DEVICES"),
    }
    if lock_path and os.path.isfile(lock_path):
        with open(lock_path, encoding="utf-8", errors="replace") as file:
            yield {"lock": file.read(lock_limit + 1)}
    # The driver is queried last, because a damaged driver can crash the process.
    path = "nvcuda.dll" if os.name == "nt" else locate(DRIVER, [])
    if path:
        yield {"driver": {"path": path, "error": "the driver library crashed or hung while loading"}}
        yield {"driver": _query_driver(path)}


def _is_installed(module: str) -> bool:
    spec = importlib.util.find_spec(module)
    # An uninstalled package can leave an empty directory, which Python takes for a namespace.
    return spec is not None and spec.origin not in (None, "namespace")


def _query_driver(path: str) -> Optional[Dict[str, Any]]:
    try:
        driver = ctypes.CDLL(path)
        status = driver.cuInit(0)
        if status != 0:
            name = ctypes.c_char_p()
            driver.cuGetErrorName(status, ctypes.byref(name))
            error = f"cuInit returned {(name.value or b'error').decode()} ({status})"
            return {"path": path, "status": status, "error": error}
        count = ctypes.c_int()
        driver.cuDeviceGetCount(ctypes.byref(count))
        return {"path": path, "gpus": [_describe_gpu(driver, ordinal) for ordinal in range(count.value)]}
    except (OSError, AttributeError) as failure:
        return None if os.name == "nt" else {"path": path, "error": str(failure)}


def _describe_gpu(driver: ctypes.CDLL, ordinal: int) -> Dict[str, str]:
    device, major, minor, name = ctypes.c_int(), ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(256)
    driver.cuDeviceGet(ctypes.byref(device), ordinal)
    driver.cuDeviceGetName(name, len(name), device)
    driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, device)
    driver.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, device)
    return {"name": name.value.decode(errors="replace"), "capability": f"{major.value}.{minor.value}"}
