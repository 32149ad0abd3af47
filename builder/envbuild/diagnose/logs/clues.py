"""Clues that follow from the numbers in a log: one message can mean a card too new or a card too old."""

import re
from contextlib import suppress

from envbuild.errors import BadInput
from envbuild.matrix import Matrix
from envbuild.matrix.gpus import find_gpu
from envbuild.matrix.versions import numbers

Clues = dict[str, str]

DEDUCED = frozenset(
    {"card-too-new", "card-too-old", "card-covered", "card-recent"}
    | {"memory-full", "memory-free", "build-offered", "tensorflow-after-2.10"}
)
_CARD_LINES = {"gtx": "GTX", "rtx": "RTX", "gt": "GT", "tesla": "Tesla", "quadro": "Quadro", "data-centre": ""}
_ROOM_FOR_CUDNN = 300 * 2**20


def deduce(stated: Clues, matrix: Matrix) -> Clues:
    """The clues that the log states, with those that follow from them."""
    clues = dict(stated)
    if capability := _capability(stated, matrix):
        clues["capability"] = capability
    if dll := stated.get("cuda-dll"):
        clues.setdefault("cuda", _dotted(dll))
    if minor := stated.get("python-dotless"):
        clues.setdefault("python", f"3.{minor}")
    if capability:
        clues[_standing(capability, clues, matrix)] = ""
    if free := stated.get("free-memory"):
        clues["memory-full" if int(free) < _ROOM_FOR_CUDNN else "memory-free"] = ""
    if _build_is_offered(stated):
        clues["build-offered"] = ""
    if "tensorflow-intel" in stated or numbers(stated.get("tensorflow", "0")) >= (2, 11):
        clues["tensorflow-after-2.10"] = ""
    return clues


def _dotted(digits: str) -> str:
    """A version that was written without its dot: `86` is 8.6, and `120` is 12.0."""
    return f"{digits[:-1]}.{digits[-1]}"


def _capability(stated: Clues, matrix: Matrix) -> str | None:
    if "sm" in stated:
        return _dotted(stated["sm"])
    if "capability" in stated:
        return stated["capability"]
    for clue, line in _CARD_LINES.items():
        if clue not in stated:
            continue
        # With white space gone, the M that ends a name such as K40m cannot be told from the start of the next word.
        for suffix in ("", "m"):
            with suppress(BadInput):
                return find_gpu(matrix, f"{line} {stated[clue]}{suffix}")[0].capability
    return None


def _standing(capability: str, clues: Clues, matrix: Matrix) -> str:
    """Where the card stands against the build: by the build's own list, else by its CUDA, else by the card's age."""
    card = numbers(capability)
    listed = [numbers(_dotted(sm)) for sm in re.findall(r"sm_(\d+)", clues.get("architectures", ""))]
    if listed:
        if any(code[0] == card[0] and code <= card for code in listed):
            return "card-covered"
        return "card-too-new" if card > max(listed) else "card-too-old"
    if "lowest" in clues and card < numbers(clues["lowest"]):
        return "card-too-old"
    if "highest" in clues:
        return "card-covered" if card[0] <= numbers(clues["highest"])[0] else "card-too-new"
    if "lowest" in clues:
        return "card-too-new"

    cuda = _cuda(clues, matrix)
    toolkit = next((toolkit for toolkit in matrix.cuda.toolkits if toolkit.version == cuda), None)
    if toolkit:
        if toolkit.cards.starts_after(capability):
            return "card-too-old"
        is_fault = any(toolkit.version in fault.cuda and capability in fault.cards for fault in matrix.cuda.faults)
        if is_fault or (toolkit.cards.high and card[0] > numbers(toolkit.cards.high)[0]):
            return "card-too-new"
    # No build has dropped a card that the newest toolkit still serves.
    return "card-too-old" if matrix.cuda.toolkits[-1].cards.starts_after(capability) else "card-recent"


def _cuda(clues: Clues, matrix: Matrix) -> str | None:
    """The build's CUDA. Only TensorFlow's version gives it away; torch and JAX have several builds of each."""
    builds = matrix.frameworks["tensorflow"].builds_of(clues.get("tensorflow", "0"))
    if "cuda" in clues or not builds:
        return clues.get("cuda")
    return builds[0].cuda


def _build_is_offered(stated: Clues) -> bool:
    """Whether the installer did see builds with the +cuXXX that was asked for."""
    build = stated.get("wanted-build", "").partition("+")[2]
    if not build:
        return False
    listed = f"+{build}" in stated.get("offered-versions", "")
    return listed or "every-build-listed" in stated or build == f"cu{stated.get('index-build')}"
