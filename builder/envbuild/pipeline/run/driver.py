"""Asking the NVIDIA driver, from a container like the job's, which GPUs the job would see.

A container that starts may still have no usable GPU. Under CDI nothing enforces the image's NVIDIA_REQUIRE_CUDA, and
TensorFlow and JAX silently use the CPU when the driver does not respond.
"""

import subprocess
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import docker
import msgspec

from envbuild.model.image_spec import PYTHON_HOME
from envbuild.model.machine import Gpu
from envbuild.runtime.engine.gpu import not_attached
from envbuild.runtime.engine.launch import EngineTraits, Launch, command_line
from envbuild.util import process

_SCRIPT = Path(__file__).parent / "scripts" / "driver.py"
_DEADLINE = 120
_NOT_STARTED = (125, 126, 127)


@dataclass(frozen=True)
class DriverView:
    """The GPUs and driver that CUDA reports inside a container."""

    gpus: tuple[Gpu, ...] = ()
    """The GPUs in CUDA's order, which is fastest first and can differ from nvidia-smi's."""
    cuda: str | None = None
    """The latest CUDA that the driver supports."""
    visible: str | None = None
    """The value of CUDA_VISIBLE_DEVICES in the container."""
    error: str | None = None


def ask_driver(engine: docker.APIClient, runner: EngineTraits, job: Launch) -> DriverView:
    """Query the driver with the job's GPUs, user and variables. Raise GpuNotAttached if the engine rejects the GPUs."""
    command = (f"{PYTHON_HOME}/bin/python", "-I", "-S", "-c", _SCRIPT.read_text("utf-8"))
    line = command_line(runner, replace(job, command=command, terminal=False, ports=()))
    try:
        result = process.run(line, timeout=_DEADLINE)
    except subprocess.TimeoutExpired:
        return DriverView(error=f"the driver did not respond within {_DEADLINE} seconds")
    if result.returncode in _NOT_STARTED:
        message = next((text for text in result.stderr.splitlines() if "rror" in text), result.stderr)
        raise not_attached(engine, message.strip().rstrip("."))
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(result.stdout.strip().rpartition("\n")[2], type=DriverView)
    return DriverView(error=f"the driver crashed or hung while loading (exit status {result.returncode})")
