"""Derives clues from the versions and numbers in a log.

A clue is a fact about the machine or the build. For example, the same error can mean that the GPU is too new or too
old, and the clues tell which.
"""

import re
from contextlib import suppress

from envbuild.errors import BadInput
from envbuild.matrix import Matrix
from envbuild.matrix.gpus import find_gpu
from envbuild.matrix.versions import numbers

Clues = dict[str, str]
"""The value of each known clue, by name. A clue that is only true or false has the empty string as its value."""

DEDUCED = frozenset(
    {"card-too-new", "card-too-old", "card-covered", "card-recent"}
    | {"memory-full", "memory-free", "build-offered", "tensorflow-after-2.10"}
)
_PRODUCT_LINES = {"gtx": "GTX", "rtx": "RTX", "gt": "GT", "tesla": "Tesla", "quadro": "Quadro", "data-centre": ""}
_MEMORY_FOR_CUDNN = 300 * 2**20


def deduce(stated: Clues, matrix: Matrix) -> Clues:
    """Return the clues that the log states, together with the clues that follow from them."""
    clues = dict(stated)
    if capability := _capability(stated, matrix):
        clues["capability"] = capability
    if dll := stated.get("cuda-dll"):
        clues.setdefault("cuda", _dotted(dll))
    if minor := stated.get("python-dotless"):
        clues.setdefault("python", f"3.{minor}")
    if capability:
        clues[_gpu_support(capability, clues, matrix)] = ""
    if free := stated.get("free-memory"):
        clues["memory-full" if int(free) < _MEMORY_FOR_CUDNN else "memory-free"] = ""
    if _build_is_offered(stated):
        clues["build-offered"] = ""
    if "tensorflow-intel" in stated or numbers(stated.get("tensorflow", "0")) >= (2, 11):
        clues["tensorflow-after-2.10"] = ""
    return clues


def _dotted(digits: str) -> str:
    """Restore the dot in a version: `86` becomes `8.6`, and `120` becomes `12.0`."""
    return f"{digits[:-1]}.{digits[-1]}"


def _capability(stated: Clues, matrix: Matrix) -> str | None:
    if "sm" in stated:
        return _dotted(stated["sm"])
    if "capability" in stated:
        return stated["capability"]
    for clue, line in _PRODUCT_LINES.items():
        if clue not in stated:
            continue
        # With white space gone, the M that ends a name such as K40m cannot be told from the start of the next word.
        for suffix in ("", "m"):
            with suppress(BadInput):
                return find_gpu(matrix, f"{line} {stated[clue]}{suffix}")[0].capability
    return None


def _gpu_support(capability: str, clues: Clues, matrix: Matrix) -> str:
    """Return the clue that says whether the GPU is too new for the build, too old, or supported.

    The best evidence is the build's list of architectures, then its CUDA version, and then the GPU's age.
    """
    gpu = numbers(capability)
    listed = [numbers(_dotted(sm)) for sm in re.findall(r"sm_(\d+)", clues.get("architectures", ""))]
    if listed:
        if any(code[0] == gpu[0] and code <= gpu for code in listed):
            return "card-covered"
        return "card-too-new" if gpu > max(listed) else "card-too-old"
    if "lowest" in clues and gpu < numbers(clues["lowest"]):
        return "card-too-old"
    if "highest" in clues:
        return "card-covered" if gpu[0] <= numbers(clues["highest"])[0] else "card-too-new"
    if "lowest" in clues:
        return "card-too-new"

    cuda = _cuda(clues, matrix)
    toolkit = next((toolkit for toolkit in matrix.cuda.toolkits if toolkit.version == cuda), None)
    if toolkit:
        if toolkit.cards.starts_after(capability):
            return "card-too-old"
        has_known_bug = any(toolkit.version in fault.cuda and capability in fault.cards for fault in matrix.cuda.faults)
        if has_known_bug or (toolkit.cards.high and gpu[0] > numbers(toolkit.cards.high)[0]):
            return "card-too-new"
    # No build has dropped a GPU that the newest toolkit still supports.
    return "card-too-old" if matrix.cuda.toolkits[-1].cards.starts_after(capability) else "card-recent"


def _cuda(clues: Clues, matrix: Matrix) -> str | None:
    """Return the build's CUDA version. It can be inferred only for TensorFlow, which has one build of each release."""
    builds = matrix.frameworks["tensorflow"].builds_of(clues.get("tensorflow", "0"))
    if "cuda" in clues or not builds:
        return clues.get("cuda")
    return builds[0].cuda


def _build_is_offered(stated: Clues) -> bool:
    """Return whether the installer saw any build with the requested +cuXXX suffix."""
    build = stated.get("wanted-build", "").partition("+")[2]
    if not build:
        return False
    listed = f"+{build}" in stated.get("offered-versions", "")
    return listed or "every-build-listed" in stated or build == f"cu{stated.get('index-build')}"
