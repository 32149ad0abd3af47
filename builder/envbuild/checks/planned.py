"""Which cards an environment was planned for. One that it was not planned for counts as no GPU."""

from dataclasses import replace

from envbuild.matrix import Matrix
from envbuild.matrix.code import narrowed
from envbuild.matrix.compatibility import incompatibility
from envbuild.model.lock import Lock
from envbuild.model.machine import Gpu, Machine


def admits(lock: Lock, capability: str, matrix: Matrix) -> bool:
    return bool(usable_gpus(Machine((Gpu(capability, capability),)), lock, matrix)[0])


def usable_gpus(machine: Machine, lock: Lock | None, matrix: Matrix) -> tuple[tuple[Gpu, ...], str | None]:
    """The machine's cards that count, or else why none does."""
    if not lock or not machine.gpus:
        return machine.gpus, None
    environment = narrowed(lock.environment, lock.builds)
    incompatibilities = {
        card: incompatibility(environment, replace(machine, gpus=(card,)), matrix) for card in machine.gpus
    }
    cards = tuple(card for card in machine.gpus if not incompatibilities[card])
    return cards, None if cards else incompatibilities[machine.gpus[0]]
