"""Reads the current GPU and CPU usage of a job and its child processes."""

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


def gpus() -> List[Dict[str, Optional[float]]]:
    """Return each GPU's utilisation in percent and its used memory in MiB.

    A value is None if the driver reports N/A, as it does under MIG.
    """
    program = shutil.which("nvidia-smi") or os.path.join(WSL_DRIVER_DIRECTORY, "nvidia-smi")
    argv = [program, "--query-gpu=utilization.gpu,memory.used", "--format=csv,noheader,nounits"]
    try:
        output = subprocess.check_output(argv, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=10)
    except (OSError, subprocess.SubprocessError):
        return []
    rows = [[cell.strip() for cell in line.split(b",")] for line in output.splitlines()]
    numbers = [[float(cell) if cell.isdigit() else None for cell in row] for row in rows if len(row) == 2]
    return [{"use": use, "memory": memory} for use, memory in numbers]


def process_tree(root: int) -> Dict[int, Process]:
    """Return a process and its descendants, by process id. The result is empty on systems without /proc."""
    processes = {}
    for path in glob.glob("/proc/[0-9]*/stat"):
        try:
            with open(path, errors="replace") as file:
                head, _, tail = file.read().rpartition(")")
        except OSError:  # the process has just ended
            continue
        if head:
            fields = tail.split()
            ticks = sum(map(int, fields[11:15]))  # includes the children that the process has waited for
            pid, _, name = head.partition(" (")
            processes[int(pid)] = Process(name, int(fields[1]), ticks / os.sysconf("SC_CLK_TCK"))
    members = [root] if root in processes else []
    for member in members:
        members += [pid for pid, process in processes.items() if process.parent == member]
    return {pid: processes[pid] for pid in members}


def cpu_seconds(processes: Dict[int, Process]) -> Optional[float]:
    """Return the total CPU time that the processes have used, or None if it is unknown."""
    if sys.platform == "win32":
        # Measure the whole machine, since a virtual environment's python.exe only launches the real process.
        idle, kernel, user = (ctypes.c_ulonglong() for _ in range(3))
        ctypes.windll.kernel32.GetSystemTimes(*map(ctypes.byref, (idle, kernel, user)))
        return (kernel.value + user.value - idle.value) / 1e7
    return sum(process.cpu_seconds for process in processes.values()) if processes else None


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def driver_cache_written() -> float:
    """Return when the NVIDIA driver last cached code that it compiled from PTX, or 0 if it never did."""
    default = r"%APPDATA%\NVIDIA\ComputeCache" if sys.platform == "win32" else "~/.nv/ComputeCache"
    directory = os.environ.get("CUDA_CACHE_PATH") or os.path.expandvars(os.path.expanduser(default))
    try:
        return os.path.getmtime(os.path.join(directory, "index"))
    except OSError:
        return 0.0
