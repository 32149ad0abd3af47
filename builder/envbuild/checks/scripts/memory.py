"""Measures the free memory of the first visible GPU."""

import ctypes
from typing import Any, Dict


def main(driver_path: str) -> Dict[str, Any]:
    """Return the GPU's `free` and `total` memory in bytes, and the driver's error code, or 0, as `status`.

    The driver reports memory only to a process that has created a context on the GPU.
    """
    driver = ctypes.CDLL(driver_path)
    device, context = ctypes.c_int(), ctypes.c_void_p()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    status = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
        or driver.cuCtxSetCurrent(context)
        or driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    )
    return {"status": status, "free": free.value, "total": total.value}
