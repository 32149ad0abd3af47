"""Infers from dependency files whether a project needs a GPU, and which CUDA version. The lines may disagree."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from envbuild.matrix.versions import numbers
from envbuild.model.location import Location
from envbuild.project.readers.findings import Dependency

_FRAMEWORKS_INDEX = re.compile(r"download\.pytorch\.org|/pytorch[\w-]*/(whl/)?(cu\d+|cpu)|/jax-releases/")
_CUDA = re.compile(r"(?<![a-z])cu(?:da)?[-_]?(\d+\.\d|\d{2,3})")
_TOOLKITS = {"pytorch-cuda", "cudatoolkit", "cudatoolkit-dev", "cuda-version", "cuda-toolkit", "cuda", "cuda-cudart"}
PINNED, BUILD, TOOLKIT, INDEX, LEFTOVER = range(5, 0, -1)


class DeviceHint(NamedTuple):
    """What one line implies about the GPU and the CUDA version. The hint with the highest rank wins."""

    rank: int
    gpu: bool
    cuda: str | None
    location: Location


def is_frameworks_index(url: str) -> bool:
    """Return whether a URL is PyTorch's or JAX's official package index, or a mirror of one."""
    return bool(_FRAMEWORKS_INDEX.search(url))


def hints(
    frameworks: Iterable[Dependency], others: Iterable[Dependency], indexes: Mapping[str, Location]
) -> Iterator[DeviceHint]:
    """Yield what each framework line, other package and index URL implies about the GPU and the CUDA version."""
    for entry in frameworks:
        text = " ".join([entry.name, entry.variant, *entry.extras])
        yield from _hints_in(text, PINNED if entry.variant.startswith("+") else BUILD, entry.location)
    for entry in others:
        if entry.name in _TOOLKITS:
            rank = BUILD if entry.name == "pytorch-cuda" else TOOLKIT
            yield DeviceHint(rank, True, _toolkit(entry), entry.location)
        elif entry.name.startswith("nvidia-cuda-runtime"):
            yield DeviceHint(LEFTOVER, True, _toolkit(entry), entry.location)
        elif entry.name == "cpuonly":
            yield DeviceHint(BUILD, False, None, entry.location)
        elif re.fullmatch(r"jaxlib|jax-cuda.*|cuda\d+|_tflow-select|_?pytorch-(mutex|select)", entry.name):
            # These packages select JAX's build, so they rank as high as a tensorflow-cpu that only loads data.
            rank = BUILD if entry.name.startswith("jax") and "cuda" in entry.name + entry.variant else TOOLKIT
            yield from _hints_in(f"{entry.name} {entry.variant}", rank, entry.location)
        elif entry.name in ("cudnn", "pygpu") or entry.name.startswith("nvidia-cudnn-cu"):
            yield DeviceHint(LEFTOVER, True, None, entry.location)
        elif entry.variant.startswith("+"):  # torch-scatter==2.0.9+pt17cu110
            yield from _hints_in(entry.variant, LEFTOVER, entry.location)
    for url, location in indexes.items():
        if is_frameworks_index(url):
            yield from _hints_in(url.partition("://")[2].partition("/")[2], INDEX, location)


def strongest(found: Iterable[DeviceHint]) -> DeviceHint | None:
    """Return the hint with the highest rank, refined by the most precise CUDA version that agrees with it."""
    ranked = sorted(found, key=lambda hint: (hint.rank, hint.gpu, numbers(hint.cuda or "")), reverse=True)
    if not ranked:
        return None
    best = ranked[0]
    if best.gpu:
        for hint in ranked:
            if hint.cuda and (not best.cuda or hint.cuda.startswith(f"{best.cuda}.")):
                best = hint
    return best


def cuda_of_wheels(packages: Iterable[Dependency]) -> str | None:
    """Return the CUDA major version in package names such as cupy-cuda12x, if all such names agree."""
    listed = [entry.name for entry in packages if not (entry.constraint or entry.typed)]
    matches = (re.search(r"-cu(?:da)?(1\d)x?$", name) for name in listed)
    majors = {match[1] for match in matches if match}
    return majors.pop() if len(majors) == 1 else None


def _toolkit(entry: Dependency) -> str | None:
    """Return the CUDA version, or the major version, that a toolkit's pin, range or channel label narrows down to."""
    pin = re.match(r"(?:==|~=)(\d+(?:\.\d)?)", entry.versions) or re.search(r"/label/cuda-(\d+\.\d)", entry.channel)
    if pin:
        return pin[1]
    if not (low := re.search(r">=(\d+)(?:\.(\d))?", entry.versions)):
        return None
    major, minor = int(low[1]), int(low[2] or 0)
    limit = ",<12" if entry.name == "cudatoolkit" else ""  # conda's package of this name ended with 11.8
    for cuda, beyond in ((f"{major}.{minor}", f"{major}.{minor + 1}"), (str(major), str(major + 1))):
        if SpecifierSet(f"{entry.versions}{limit},>={beyond}").is_unsatisfiable():
            return cuda
    return None


def _hints_in(text: str, rank: int, location: Location) -> Iterator[DeviceHint]:
    if match := _CUDA.search(text):
        digits = match[1]
        # cu113 is 11.3 and cu92 is 9.2, but cuda12 is any 12.
        is_complete = "." in digits or (len(digits) == 2 and digits.startswith("1"))
        yield DeviceHint(rank, True, digits if is_complete else f"{digits[:-1]}.{digits[-1]}", location)
    elif re.search(r"(?<![a-z])(gpu|cuda)(?![a-z])", text):
        yield DeviceHint(min(rank, BUILD), True, None, location)
    elif re.search(r"(?<![a-z])cpu(?![a-z])", text):
        yield DeviceHint(min(rank, BUILD), False, None, location)
