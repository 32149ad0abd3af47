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
MAX_SAMPLES = 4000
KEPT_OUTPUT = 1000000
"""How many bytes to keep from each end of the job's output. Causes appear at the start, and errors at the end."""


def main(command: List[str], seconds: float) -> Dict[str, Any]:
    if command[0] in ("python", "python3"):
        command = [sys.executable, *command[1:]]
    before = usage.gpus()
    with tempfile.TemporaryFile() as output:
        try:
            job = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=_job_env(),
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


def _job_env() -> Dict[str, str]:
    env = dict(os.environ, PYTHONUNBUFFERED="1")
    # A user id that the image does not know has no name and no home, and frameworks need both for their caches.
    if sys.platform != "win32" and not os.access(env.get("HOME", ""), os.W_OK):
        env["HOME"] = tempfile.gettempdir()
        env.setdefault("USER", "user")
    return env


def _sample(job: "subprocess.Popen[bytes]", start: float, seconds: float) -> List[Dict[str, Any]]:
    samples: List[Dict[str, Any]] = []
    then, spent, cached = start, usage.cpu_seconds(usage.process_tree(job.pid)), usage.driver_cache_written()
    while then - start < seconds:
        with suppress(subprocess.TimeoutExpired):
            job.wait(max(INTERVAL, seconds / MAX_SAMPLES))
            break
        gpus, processes = usage.gpus(), usage.process_tree(job.pid)
        now, total, written = time.monotonic(), usage.cpu_seconds(processes), usage.driver_cache_written()
        samples.append(
            {
                "seconds": now - then,
                "cpu": None if total is None or spent is None else max(0.0, total - spent) / (now - then),
                "compiling": written != cached or any(process.name in COMPILERS for process in processes.values()),
                "cards": gpus,
            }
        )
        then, spent, cached = now, total, written
    return samples


def _stop(job: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        subprocess.call(["taskkill", "/F", "/T", "/PID", str(job.pid)], stdout=subprocess.DEVNULL)
        return
    members = list(usage.process_tree(job.pid)) or [job.pid]
    for number in (signal.SIGTERM, signal.SIGKILL):
        for pid in members:
            with suppress(OSError):
                os.kill(pid, number)
        with suppress(subprocess.TimeoutExpired):
            job.wait(10)
