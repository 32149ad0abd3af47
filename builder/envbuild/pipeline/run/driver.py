"""Asking the driver, in a container like the job's own, which cards the job would see.

That the engine starts a container proves little: under CDI nothing enforces the image's NVIDIA_REQUIRE_CUDA, and
TensorFlow and JAX take the CPU when the driver does not answer.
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
from envbuild.runtime.engine.launch import Launch, Runner, command_line
from envbuild.util import process

_SCRIPT = Path(__file__).parent / "scripts" / "driver.py"
_DEADLINE = 120
_NOT_STARTED = (125, 126, 127)


@dataclass(frozen=True)
class View:
    """What CUDA shows in a container."""

    cards: tuple[Gpu, ...] = ()
    """In CUDA's order, which is by speed, and not nvidia-smi's."""
    cuda: str | None = None
    """The latest CUDA that the driver supports."""
    visible: str | None = None
    """CUDA_VISIBLE_DEVICES there."""
    error: str | None = None


def ask_driver(engine: docker.APIClient, runner: Runner, job: Launch) -> View:
    """Look with the job's cards, user and variables. Raises GpuNotAttached if the engine refuses those cards."""
    command = (f"{PYTHON_HOME}/bin/python", "-I", "-S", "-c", _SCRIPT.read_text("utf-8"))
    line = command_line(runner, replace(job, command=command, terminal=False, ports=()))
    try:
        done = process.run(line, timeout=_DEADLINE)
    except subprocess.TimeoutExpired:
        return View(error=f"it gave no answer in {_DEADLINE} seconds")
    if done.returncode in _NOT_STARTED:
        said = next((text for text in done.stderr.splitlines() if "rror" in text), done.stderr)
        raise not_attached(engine, said.strip().rstrip("."))
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(done.stdout.strip().rpartition("\n")[2], type=View)
    return View(error=f"it crashed or hung when it was loaded (exit status {done.returncode})")
