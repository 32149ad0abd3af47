"""What the checks last said of an image on this machine, so that `run` and `push` need not repeat them."""

import hashlib

import msgspec

from builder.model.machine import Machine
from builder.model.report import Report
from builder.store import answers
from builder.store.files import Store

FORMAT = 1


def record(store: Store, image: str, machine: Machine, report: Report) -> None:
    """Keep the report of an image on this machine. `image` is an id, not a name."""
    answers.save(store, _name(image, machine), report)


def recall(store: Store, image: str, machine: Machine) -> Report:
    """The report that was kept, or an unverified one. A verdict does not outlast a change of card or driver."""
    return answers.load(store, _name(image, machine), Report) or Report("unverified")


def _name(image: str, machine: Machine) -> str:
    cards = [card.name for card in machine.cards]
    return "verdict-" + hashlib.sha256(msgspec.json.encode([FORMAT, image, cards, machine.driver])).hexdigest()
