"""What a job and its children use at this moment."""

import ctypes
import glob
import os
import shutil
import subprocess
import sys
from typing import Dict, List, NamedTuple, Optional

WSL_DRIVER_DIRECTORY = "/usr/lib/wsl/lib"  # not on PATH under sudo or ssh


class Process(NamedTuple):
    name: str
    parent: int
    cpu_seconds: float


def cards() -> List[Dict[str, Optional[float]]]:
    """Each card's use in percent and memory in MiB. None where the driver says N/A, as it does under MIG."""
    program = shutil.which("nvidia-smi") or os.path.join(WSL_DRIVER_DIRECTORY, "nvidia-smi")
    request = [program, "--query-gpu=utilization.gpu,memory.used", "--format=csv,noheader,nounits"]
    try:
        answer = subprocess.check_output(request, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=10)
    except (OSError, subprocess.SubprocessError):
        return []
    rows = [[cell.strip() for cell in line.split(b",")] for line in answer.splitlines()]
    numbers = [[float(cell) if cell.isdigit() else None for cell in row] for row in rows if len(row) == 2]
    return [{"use": use, "memory": memory} for use, memory in numbers]


def family(root: int) -> Dict[int, Process]:
    """A process and its descendants. Empty where there is no /proc."""
    everyone = {}
    for path in glob.glob("/proc/[0-9]*/stat"):
        try:
            with open(path, errors="replace") as file:
                head, _, tail = file.read().rpartition(")")
        except OSError:  # it has just ended
            continue
        if head:
            fields = tail.split()
            ticks = sum(map(int, fields[11:15]))  # its own, and those of the children that it has waited for
            pid, _, name = head.partition(" (")
            everyone[int(pid)] = Process(name, int(fields[1]), ticks / os.sysconf("SC_CLK_TCK"))
    members = [root] if root in everyone else []
    for member in members:
        members += [pid for pid, process in everyone.items() if process.parent == member]
    return {pid: everyone[pid] for pid in members}


def cpu_seconds(processes: Dict[int, Process]) -> Optional[float]:
    if sys.platform == "win32":
        # The whole machine's: a virtual environment's python.exe only starts the process that does the work.
        idle, kernel, user = (ctypes.c_ulonglong() for _ in range(3))
        ctypes.windll.kernel32.GetSystemTimes(*map(ctypes.byref, (idle, kernel, user)))
        return (kernel.value + user.value - idle.value) / 1e7
    return sum(process.cpu_seconds for process in processes.values()) if processes else None


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def driver_cache_written() -> float:
    """When the driver last stored code that it compiled from PTX."""
    usual = r"%APPDATA%\NVIDIA\ComputeCache" if sys.platform == "win32" else "~/.nv/ComputeCache"
    directory = os.environ.get("CUDA_CACHE_PATH") or os.path.expandvars(os.path.expanduser(usual))
    try:
        return os.path.getmtime(os.path.join(directory, "index"))
    except OSError:
        return 0.0
