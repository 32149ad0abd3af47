"""Chooses the GPU to train on. The GPU must suit the lock and have free memory, since the machine may be shared."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from envbuild.checks.inventory import Inventory
from envbuild.checks.target import SCRIPTS, Target
from envbuild.matrix import Matrix
from envbuild.matrix.code import narrowed
from envbuild.matrix.compatibility import incompatibility
from envbuild.model.lock import Lock
from envbuild.model.machine import GPU_SELECTION, ORDER, VISIBLE, Gpu, Machine
from envbuild.model.report import Check

_NEEDED_MEMORY = 1.5 * 2**30  # in bytes, with room for a framework's kernels and cuDNN's workspace
_IDLE_FRACTION = 0.9  # a GPU with this much of its memory free is idle
_BUSY_ERRORS = (2, 46)  # CUDA_ERROR_OUT_OF_MEMORY, and CUDA_ERROR_DEVICE_UNAVAILABLE from a GPU in exclusive mode
_OUT_OF_MEMORY = re.compile(
    r"out.of.memory|\bOOM\b|RESOURCE_EXHAUSTED|busy or unavailable"
    r"|STATUS_(ALLOC_FAILED|NOT_INITIALIZED|INTERNAL_ERROR)",
    re.IGNORECASE,
)


class UsableGpus(NamedTuple):
    """The GPUs of a machine that a locked environment can use."""

    gpus: tuple[Gpu, ...]
    incompatibility: str | None = None
    """If the machine has GPUs but none is usable, the reason why its first GPU is not."""


@dataclass(frozen=True)
class GpuState:
    """A GPU and its free memory at one moment."""

    gpu: Gpu
    device: str
    """The value of CUDA_VISIBLE_DEVICES that selects this GPU."""
    status: int = 0
    """The driver's error code from opening the GPU, or 0 on success."""
    free: int = 0
    total: int = 0
    """The GPU's memory in bytes, or 0 if unknown. Such a GPU is still tried, so that training reveals the problem."""

    @property
    def is_busy(self) -> bool:
        return self.status in _BUSY_ERRORS or self.free < min(_NEEDED_MEMORY, self.total / 2)

    @property
    def busy_reason(self) -> str:
        state = f"{self.free / 2**20:.0f} MiB free" if self.total else "in use by other processes"
        return f"the {self.gpu.name} is busy ({state})"


def usable_gpus(machine: Machine, lock: Lock | None, matrix: Matrix) -> UsableGpus:
    """Return the machine's GPUs that the locked environment supports. Without a lock, all of them count."""
    if not lock or not machine.gpus:
        return UsableGpus(machine.gpus)
    environment = narrowed(lock.environment, lock.builds)
    problems = {gpu: incompatibility(environment, replace(machine, gpus=(gpu,)), matrix) for gpu in machine.gpus}
    usable = tuple(gpu for gpu in machine.gpus if not problems[gpu])
    return UsableGpus(usable, None if usable else problems[machine.gpus[0]])


def lock_supports(lock: Lock, capability: str, matrix: Matrix) -> bool:
    """Return whether the locked environment supports GPUs of the given compute capability."""
    return bool(usable_gpus(Machine((Gpu(capability, capability),)), lock, matrix).gpus)


def visible_gpus_env(gpus: str | None) -> dict[str, str]:
    """Return the environment variables that limit a container to the GPUs given with `--gpus`.

    Without a list of GPUs, the user's own CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER are passed on.
    """
    if gpus and gpus != "all":
        return {VISIBLE: gpus, ORDER: "PCI_BUS_ID"}  # the order in which Docker and Podman number GPUs
    return {name: os.environ[name] for name in GPU_SELECTION if name in os.environ}


def least_busy(target: Target, inventory: Inventory, indexes: Sequence[int]) -> GpuState:
    """Return the first idle GPU among those at `indexes`, or else the one with the most free memory.

    Measuring a GPU's memory opens a context on it, so the search stops as early as it can.
    """
    states = []
    for index in indexes:
        # The driver numbers only the GPUs that are already visible.
        device = inventory.visible_devices.split(",")[index].strip() if inventory.visible_devices else str(index)
        states.append(state := _measure(target, inventory, inventory.gpus[index], device))
        if state.free > _IDLE_FRACTION * state.total:
            return state
    return max(states, key=lambda state: (not state.is_busy, state.free))


def why_busy_now(target: Target, inventory: Inventory, chosen: GpuState, checks: Iterable[Check]) -> str | None:
    """Return an explanation if the checks failed only because other processes took the GPU's memory in the meantime."""
    failures = [check for check in checks if check.status == "failed"]
    if not failures or not all(_OUT_OF_MEMORY.search(check.detail) for check in failures):
        return None
    state = _measure(target, inventory, chosen.gpu, chosen.device)
    return state.busy_reason if state.is_busy else None


def _measure(target: Target, inventory: Inventory, gpu: Gpu, device: str) -> GpuState:
    assert inventory.driver
    arguments = {"driver_path": inventory.driver.path}
    result = target.run_script(SCRIPTS / "memory.py", arguments, env={VISIBLE: device}, deadline=60)
    return GpuState(gpu, device, **result.facts)
