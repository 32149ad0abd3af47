"""The hardware rules: which cards and drivers run a build on a CUDA stack."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from builder.errors import DriverTooOld, GpuTooNew, GpuTooOld, Refusal, Topic
from builder.matrix import Matrix
from builder.matrix.code import targets_of
from builder.matrix.misfit import driver_floor, named
from builder.matrix.schema import Build
from builder.matrix.versions import major, numbers, reaches
from builder.model.environment import Gpu
from builder.model.machine import Machine
from builder.model.plan import Fit
from builder.resolve.stacks import Stack


class Stage(IntEnum):
    """How far a try came before it missed."""

    RELEASE, DEVICE, NO_BACKEND, BACKEND, CUDA, PYTHON, PACKAGES, STACK, CARD, DRIVER = range(10)


_TOPICS: dict[Stage, Topic] = {
    Stage.CUDA: "cuda",
    Stage.PYTHON: "python",
    Stage.PACKAGES: "packages",
    Stage.STACK: "cuda",
    Stage.CARD: "hardware",
    Stage.DRIVER: "hardware",
}


class Miss(NamedTuple):
    """Why something does not do. Of several misses, the user is told the nearest."""

    kind: type[Refusal]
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

    def refusal(self) -> Refusal:
        refusal = self.kind(f"{self.cause}.")
        refusal.topic = _TOPICS.get(self.stage, "release")
        refusal.frameworks, refusal.culprits = self.frameworks, self.culprits
        return refusal


def fit_machine(matrix: Matrix, builds: Sequence[Build], stack: Stack, machine: Machine) -> Fit | Miss | None:
    """Say how a machine runs these builds: None if it has no card, and its driver will do.

    The cause of a miss is worded to follow the name of a release.
    """
    fit: Fit | None = None
    for card in machine.cards:
        found = fit_card(matrix, builds, stack, card.capability or "")
        if isinstance(found, Miss):
            return found._replace(cause=f"cannot use {named(card)}: {found.cause}")
        fit = "jit" if "jit" in (fit, found) else "native"
    # A driver cannot compile PTX from a toolkit newer than itself.
    cuda = max([stack.cuda, *(build.cuda for build in builds)], key=numbers) if fit == "jit" else stack.cuda
    by_ptx = fit == "jit" or any(build.emits_ptx for build in builds)
    floor = driver_floor(matrix, cuda, windows=machine.wsl, own=by_ptx)
    if machine.driver and not reaches(machine.driver, floor):
        purpose = f"to compile PTX for this card under CUDA {cuda}" if by_ptx else f"for CUDA {cuda}"
        cause = f"needs driver {floor} or later {purpose}, not {machine.driver}"
        return Miss(DriverTooOld, cause, Stage.DRIVER, (-numbers(floor)[0],))
    return fit


def fit_card(matrix: Matrix, builds: Sequence[Build], stack: Stack, capability: str) -> Fit | Miss:
    def too_new(cause: str) -> Miss:
        return Miss(GpuTooNew, cause, Stage.CARD, numbers(stack.cuda))

    def too_old(cause: str) -> Miss:
        return Miss(GpuTooOld, cause, Stage.CARD, tuple(-part for part in numbers(stack.cuda)))

    for fault in matrix.cuda.faults:
        if stack.cuda in fault.cuda and capability in fault.cards:
            return too_new(fault.why)
    card = numbers(capability)
    fit: Fit = "native"
    for build in builds:
        if build.cards and build.cards.starts_after(capability):
            return too_old(f"it needs capability {build.cards.low} or more")
        if build.cards and build.cards.ends_before(capability):
            if not build.code:  # the limit is in its source, so a later CUDA comes no nearer
                return Miss(GpuTooNew, f"its kernels are not fit for cards after {build.cards.high}", Stage.CARD)
            return too_new(f"it has no machine code for it, and its PTX is not fit for cards after {build.cards.high}")
        targets = targets_of(build.code or "")
        if not targets or any(target.runs_natively_on(capability) for target in targets):
            continue
        if not any(target.compiles_for(capability) for target in targets):
            listed = ", ".join(dict.fromkeys(target.capability + "a" * target.is_exact for target in targets))
            cause = f"its CUDA {build.cuda} build has code for capabilities {listed} only"
            return too_new(cause) if card > numbers(targets[-1].capability) else too_old(cause)
        fit = "jit"
    libraries = {f"CUDA {stack.cuda}": matrix.cuda.toolkit(stack.cuda).cards}
    if stack.cudnn:
        libraries[f"cuDNN {stack.cudnn}"] = matrix.cudnn.cards(stack.cudnn)
    for name, cards in libraries.items():
        if cards.starts_after(capability):
            return too_old(f"{name} needs capability {cards.low} or more")
        # The libraries' machine code serves the whole of its last major.
        if cards.high and card[0] > numbers(cards.high)[0]:
            return too_new(f"{name} ends at capability {major(cards.high)}.x")
    if any(build.compiles for build in builds):
        ptxas = max([stack.cuda, *(build.ptxas for build in builds if build.ptxas)], key=numbers)
        if not _compiles_for(matrix, ptxas, capability):
            return too_new(f"it compiles its kernels with ptxas, and that of CUDA {ptxas} does not know the card")
    return fit


def _compiles_for(matrix: Matrix, toolkit: str, capability: str) -> bool:
    if architecture := matrix.hardware.architecture_of(capability):
        return reaches(toolkit, architecture.capabilities[capability])
    return capability in matrix.cuda.toolkit(toolkit).cards


def stack_flaws(matrix: Matrix, stack: Stack, machine: Machine) -> list[str]:
    """Say what is known to go wrong with a stack on a machine's cards, though it trains there."""
    flaws = [flaw for flaw in matrix.cuda.flaws if flaw.cuda and stack.cuda in flaw.cuda]
    found = (
        f"on {named(card)}, {flaw.why}"
        for flaw in flaws
        for card in machine.cards
        if card.capability and card.capability in flaw.cards
    )
    return list(dict.fromkeys(found))


def served(matrix: Matrix, builds: Sequence[Build], stack: Stack) -> Gpu:
    """Return the stack with the cards and drivers that run these builds on it."""
    fits = {capability: fit_card(matrix, builds, stack, capability) for capability in matrix.hardware.capabilities}
    own = any(build.emits_ptx for build in builds) or not matrix.cuda.major_of(stack.cuda)
    return Gpu(
        cuda=stack.cuda,
        cudnn=stack.cudnn,
        driver=driver_floor(matrix, stack.cuda, own=own),
        driver_cuda=stack.cuda if own else f"{major(stack.cuda)}.0",
        native=tuple(capability for capability, fit in fits.items() if fit == "native"),
        jit=tuple(capability for capability, fit in fits.items() if fit == "jit"),
    )
