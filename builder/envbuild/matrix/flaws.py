"""Known bugs of CUDA and ptxas versions on particular GPUs, where training works but some operations go wrong."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from envbuild.matrix.compatibility import named
from envbuild.matrix.schema import Flaw, Matrix
from envbuild.matrix.versions import major, minor, numbers
from envbuild.model.machine import Gpu

if TYPE_CHECKING:
    from envbuild.model.lock import Lock


class Affected(NamedTuple):
    """A flaw, and a GPU on which it occurs."""

    flaw: Flaw
    card: Gpu

    def __str__(self) -> str:
        return f"on {named(self.card)}, {self.flaw.why}"


def cuda_flaws(matrix: Matrix, cuda: str, gpus: Sequence[Gpu]) -> list[Affected]:
    """Return the known bugs of a CUDA version on these GPUs."""
    return [found for found in _affecting(matrix, gpus) if found.flaw.cuda and cuda in found.flaw.cuda]


def ptxas_flaws(matrix: Matrix, ptxas: str, gpus: Sequence[Gpu]) -> list[Affected]:
    """Return the known bugs of a ptxas version on these GPUs."""
    return [found for found in _affecting(matrix, gpus) if found.flaw.ptxas and ptxas in found.flaw.ptxas]


def sound_ptxas(matrix: Matrix, oldest: str, gpus: Sequence[Gpu]) -> str:
    """Return the oldest ptxas from `oldest` on, within its major version, that has no known bug on these GPUs.

    Return `oldest` if every such version has a bug.
    """
    same_major = (toolkit.version for toolkit in matrix.cuda.toolkits if major(toolkit.version) == major(oldest))
    later = sorted((version for version in same_major if numbers(version) > numbers(oldest)), key=numbers)
    return next((version for version in (oldest, *later) if not ptxas_flaws(matrix, version, gpus)), oldest)


def flaw_warnings(matrix: Matrix, cuda: str, ptxas: str | None, gpus: Sequence[Gpu]) -> list[str]:
    """Return a warning for each flaw on these GPUs. `ptxas` is the version that XLA compiles with, if any."""
    warnings = [
        f"With CUDA {cuda} {found}. A later CUDA fixes it, if the framework and the driver support one."
        for found in cuda_flaws(matrix, cuda, gpus)
    ]
    for found in ptxas_flaws(matrix, ptxas, gpus) if ptxas else ():
        warnings.append(
            f"With ptxas {ptxas} {found}. To get a later ptxas, set `card` to that GPU "
            "and run `envbuild lock --upgrade`."
        )
    return warnings


def xla_ptxas(matrix: Matrix, lock: Lock) -> str | None:
    """Return the version of the ptxas wheel that a lock holds for XLA, if it has one."""
    environment = lock.environment
    family = matrix.cuda.major_of(environment.cuda or "")
    rules = (
        rule
        for framework in environment.frameworks
        if (known := matrix.frameworks.get(framework.name)) and not known.toolkit
        for rule in known.rules_of(framework.version, gpu=True)
    )
    if not family or not any("compiler" in rule.needs for rule in rules):
        return None
    return next((minor(file.version) for file in lock.files if file.name in family.compiler), None)


def _affecting(matrix: Matrix, gpus: Sequence[Gpu]) -> list[Affected]:
    distinct = {gpu.name: gpu for gpu in gpus}.values()
    return [
        Affected(flaw, gpu)
        for flaw in matrix.cuda.flaws
        for gpu in distinct
        if gpu.capability and gpu.capability in flaw.cards
    ]
