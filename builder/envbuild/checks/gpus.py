"""Choosing the card to train on, where others may be using the machine too."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from envbuild.checks.inventory import Inventory
from envbuild.checks.target import SCRIPTS, Target
from envbuild.model.machine import GPU_SELECTION, ORDER, VISIBLE, Gpu
from envbuild.model.report import Check

_NEEDED = 1.5 * 2**30  # bytes, with room for a framework's kernels and cuDNN's workspace
_IDLE = 0.9  # of a card's memory
_TAKEN = (2, 46)  # CUDA_ERROR_OUT_OF_MEMORY, and CUDA_ERROR_DEVICE_UNAVAILABLE from a card in exclusive mode
_STARVED = re.compile(
    r"out.of.memory|\bOOM\b|RESOURCE_EXHAUSTED|busy or unavailable"
    r"|STATUS_(ALLOC_FAILED|NOT_INITIALIZED|INTERNAL_ERROR)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ChosenGpu:
    """A card, and the room on it."""

    card: Gpu
    name: str
    """As CUDA_VISIBLE_DEVICES takes it."""
    status: int = 0
    """The driver's error on opening it."""
    free: int = 0
    total: int = 0
    """0 if the driver did not say. Such a card is tried, so that a fault shows."""

    @property
    def is_busy(self) -> bool:
        return self.status in _TAKEN or self.free < min(_NEEDED, self.total / 2)

    @property
    def why_busy(self) -> str:
        state = f"{self.free / 2**20:.0f} MiB free" if self.total else "other processes hold it"
        return f"the {self.card.name} is busy ({state})"


def visible_variables(gpus: str | None) -> dict[str, str]:
    """The variables that confine a container with every card to those of `--gpus`, or else to the user's own."""
    if gpus and gpus != "all":
        return {VISIBLE: gpus, ORDER: "PCI_BUS_ID"}  # the order in which the engines count
    return {name: os.environ[name] for name in GPU_SELECTION if name in os.environ}


def freest(target: Target, inventory: Inventory, indexes: Sequence[int]) -> ChosenGpu:
    """The one of some cards that has most free memory. Asking opens a card, so the search ends at an idle one."""
    devices = []
    for index in indexes:
        # The driver numbers only the cards that are already visible.
        name = inventory.visible_devices.split(",")[index].strip() if inventory.visible_devices else str(index)
        devices.append(device := _measure(target, inventory, inventory.cards[index], name))
        if device.free > _IDLE * device.total:
            return device
    return max(devices, key=lambda device: (not device.is_busy, device.free))


def taken_meanwhile(
    target: Target, inventory: Inventory, device: ChosenGpu, checks: Iterable[Check]
) -> ChosenGpu | None:
    """The card as it is now, if checks failed only for want of memory, and others have filled it since."""
    failures = [check for check in checks if check.status == "failed"]
    if not failures or not all(_STARVED.search(check.detail) for check in failures):
        return None
    now = _measure(target, inventory, device.card, device.name)
    return now if now.is_busy else None


def _measure(target: Target, inventory: Inventory, card: Gpu, name: str) -> ChosenGpu:
    assert inventory.driver
    arguments = {"driver_path": inventory.driver.path}
    outcome = target.run_script(SCRIPTS / "memory.py", arguments, variables={VISIBLE: name}, deadline=60)
    return ChosenGpu(card, name, **outcome.facts)
