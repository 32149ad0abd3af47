"""Runs the user's job, and samples the GPU and the CPU while it runs."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import Any, Dict, List

from . import usage

COMPILERS = {"ptxas", "nvcc", "cicc", "nvlink", "cc1plus", "cc1"}
INTERVAL = 0.25
MOST_SAMPLES = 4000
KEPT_OUTPUT = 1000000
"""Bytes from each end: causes stand at the start of a log, and errors at its end."""


def main(command: List[str], seconds: float) -> Dict[str, Any]:
    if command[0] in ("python", "python3"):
        command = [sys.executable, *command[1:]]
    before = usage.cards()
    with tempfile.TemporaryFile() as output:
        try:
            job = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=_variables(),
            )
        except OSError as error:
            return {"not_started": error.strerror}
        start = time.monotonic()
        samples = _sample(job, start, seconds)
        status, duration = job.poll(), time.monotonic() - start
        if status is None:
            _stop(job)
        size = output.seek(0, os.SEEK_END)
        output.seek(0)
        printed = output.read(KEPT_OUTPUT)
        output.seek(max(KEPT_OUTPUT, size - KEPT_OUTPUT))
        printed += output.read(KEPT_OUTPUT)
    return {
        "status": status,
        "seconds": duration,
        "cores": usage.cores(),
        "before": before,
        "samples": samples,
        "output": printed.decode(errors="replace"),
    }


def _variables() -> Dict[str, str]:
    variables = dict(os.environ, PYTHONUNBUFFERED="1")
    # An image that does not know the user's id gives it no name and no home, and frameworks need both for caches.
    if sys.platform != "win32" and not os.access(variables.get("HOME", ""), os.W_OK):
        variables["HOME"] = tempfile.gettempdir()
        variables.setdefault("USER", "user")
    return variables


def _sample(job: "subprocess.Popen[bytes]", start: float, seconds: float) -> List[Dict[str, Any]]:
    samples: List[Dict[str, Any]] = []
    then, spent, cached = start, usage.cpu_seconds(usage.family(job.pid)), usage.driver_cache_written()
    while then - start < seconds:
        with suppress(subprocess.TimeoutExpired):
            job.wait(max(INTERVAL, seconds / MOST_SAMPLES))
            break
        cards, processes = usage.cards(), usage.family(job.pid)
        now, total, written = time.monotonic(), usage.cpu_seconds(processes), usage.driver_cache_written()
        samples.append(
            {
                "seconds": now - then,
                "cpu": None if total is None or spent is None else max(0.0, total - spent) / (now - then),
                "compiling": written != cached or any(process.name in COMPILERS for process in processes.values()),
                "cards": cards,
            }
        )
        then, spent, cached = now, total, written
    return samples


def _stop(job: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        subprocess.call(["taskkill", "/F", "/T", "/PID", str(job.pid)], stdout=subprocess.DEVNULL)
        return
    members = list(usage.family(job.pid)) or [job.pid]
    for options in (signal.SIGTERM, signal.SIGKILL):
        for pid in members:
            with suppress(OSError):
                os.kill(pid, options)
        with suppress(subprocess.TimeoutExpired):
            job.wait(10)
