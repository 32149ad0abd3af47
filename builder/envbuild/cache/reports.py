"""What the checks last said of an image on this machine, so that `run` and `push` need not repeat them."""

import hashlib

import msgspec

from envbuild.cache import answers
from envbuild.cache.content import Cache
from envbuild.model.machine import Machine
from envbuild.model.report import Report

FORMAT = 1


def record(cache: Cache, image: str, machine: Machine, report: Report) -> None:
    """Keep the report of an image on this machine. `image` is an id, not a name."""
    answers.save(cache, _name(image, machine), report)


def recall(cache: Cache, image: str, machine: Machine) -> Report:
    """The report that was kept, or an unverified one. A verdict does not outlast a change of card or driver."""
    return answers.load(cache, _name(image, machine), Report) or Report("unverified")


def _name(image: str, machine: Machine) -> str:
    cards = [card.name for card in machine.gpus]
    return "verdict-" + hashlib.sha256(msgspec.json.encode([FORMAT, image, cards, machine.driver])).hexdigest()
