"""The hardware rules: which cards and drivers run a build on a CUDA stack."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from envbuild.errors import DriverTooOld, GpuTooNew, GpuTooOld, ResolutionError, Topic
from envbuild.matrix import Matrix
from envbuild.matrix.compatibility import driver_floor, named
from envbuild.matrix.schema import FrameworkBuild
from envbuild.matrix.support import Unsupported, support
from envbuild.matrix.versions import major, numbers, reaches
from envbuild.model.environment import GpuSupport
from envbuild.model.machine import Machine
from envbuild.model.plan import Fit
from envbuild.resolver.stacks import CudaStack


class Stage(IntEnum):
    """How far a try came before it missed."""

    RELEASE, DEVICE, NO_BACKEND, BACKEND, CUDA, PYTHON, PACKAGES, STACK, CARD, DRIVER, FLAW = range(11)


_TOPICS: dict[Stage, Topic] = {
    Stage.CUDA: "cuda",
    Stage.PYTHON: "python",
    Stage.PACKAGES: "packages",
    Stage.STACK: "cuda",
    Stage.CARD: "hardware",
    Stage.DRIVER: "hardware",
    Stage.FLAW: "hardware",
}


class Incompatibility(NamedTuple):
    """Why something does not do. Of several misses, the user is told the nearest."""

    kind: type[ResolutionError]
    cause: str
    stage: Stage
    rank: tuple[int, ...] = ()
    """Orders the misses of one stage."""
    frameworks: tuple[str, ...] = ()
    """Those that it is about, unless it is about them all."""
    culprits: tuple[str, ...] = ()
    """Those of the user's extras that are to blame."""

    @property
    def nearness(self) -> tuple[int, ...]:
        return (self.stage, *self.rank)

    def refusal(self) -> ResolutionError:
        topic = _TOPICS.get(self.stage, "release")
        return self.kind(f"{self.cause}.", topic=topic, frameworks=self.frameworks, culprits=self.culprits)


def fit_machine(
    matrix: Matrix, builds: Sequence[FrameworkBuild], stack: CudaStack, machine: Machine
) -> Fit | Incompatibility | None:
    """Say how a machine runs these builds: None if it has no card, and its driver will do.

    The cause of a miss is worded to follow the name of a release.
    """
    fit: Fit | None = None
    for card in machine.gpus:
        found = fit_gpu(matrix, builds, stack, card.capability or "")
        if isinstance(found, Incompatibility):
            return found._replace(cause=f"cannot use {named(card)}: {found.cause}")
        fit = "jit" if "jit" in (fit, found) else "native"
    # A driver cannot compile PTX from a toolkit newer than itself.
    cuda = max([stack.cuda, *(build.cuda for build in builds)], key=numbers) if fit == "jit" else stack.cuda
    by_ptx = fit == "jit" or any(build.emits_ptx for build in builds)
    floor = driver_floor(matrix, cuda, windows=machine.wsl, own=by_ptx)
    if machine.driver and not reaches(machine.driver, floor):
        purpose = f"to compile PTX for this card under CUDA {cuda}" if by_ptx else f"for CUDA {cuda}"
        cause = f"needs driver {floor} or later {purpose}, not {machine.driver}"
        return Incompatibility(DriverTooOld, cause, Stage.DRIVER, (-numbers(floor)[0],))
    return fit


def fit_gpu(
    matrix: Matrix, builds: Sequence[FrameworkBuild], stack: CudaStack, capability: str
) -> Fit | Incompatibility:
    found = support(matrix, builds, stack.cuda, stack.cudnn, capability)
    if not isinstance(found, Unsupported):
        return found
    version = numbers(stack.cuda) if found.depends_on_cuda else ()
    if found.is_too_new:
        return Incompatibility(GpuTooNew, found.cause, Stage.CARD, version)
    return Incompatibility(GpuTooOld, found.cause, Stage.CARD, tuple(-part for part in version))


def served(matrix: Matrix, builds: Sequence[FrameworkBuild], stack: CudaStack) -> GpuSupport:
    """Return the stack with the cards and drivers that run these builds on it."""
    fits = {capability: fit_gpu(matrix, builds, stack, capability) for capability in matrix.hardware.capabilities}
    own = any(build.emits_ptx for build in builds) or not matrix.cuda.major_of(stack.cuda)
    return GpuSupport(
        cuda=stack.cuda,
        cudnn=stack.cudnn,
        driver=driver_floor(matrix, stack.cuda, own=own),
        driver_cuda=stack.cuda if own else f"{major(stack.cuda)}.0",
        native=tuple(capability for capability, fit in fits.items() if fit == "native"),
        jit=tuple(capability for capability, fit in fits.items() if fit == "jit"),
    )
