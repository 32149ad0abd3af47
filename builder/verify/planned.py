"""Which cards an environment was planned for. One that it was not planned for counts as no GPU."""

from dataclasses import replace

from builder.matrix import Matrix
from builder.matrix.code import narrowed
from builder.matrix.misfit import misfit
from builder.model.lock import Lock
from builder.model.machine import Card, Machine


def admits(lock: Lock, capability: str, matrix: Matrix) -> bool:
    return bool(usable_cards(Machine((Card(capability, capability),)), lock, matrix)[0])


def usable_cards(machine: Machine, lock: Lock | None, matrix: Matrix) -> tuple[tuple[Card, ...], str | None]:
    """The machine's cards that count, or else why none does."""
    if not lock or not machine.cards:
        return machine.cards, None
    environment = narrowed(lock.environment, lock.builds)
    misfits = {card: misfit(environment, replace(machine, cards=(card,)), matrix) for card in machine.cards}
    cards = tuple(card for card in machine.cards if not misfits[card])
    return cards, None if cards else misfits[machine.cards[0]]
