"""Holding a finished environment against a machine, and the driver that a toolkit needs."""

from collections.abc import Sequence

from envbuild.matrix.code import runs
from envbuild.matrix.gpus import describe
from envbuild.matrix.schema import Major, Matrix, Toolkit
from envbuild.matrix.support import ruled_out
from envbuild.matrix.versions import major, numbers, reaches
from envbuild.model.environment import Environment, GpuSupport
from envbuild.model.machine import Gpu, Machine


def incompatibility(environment: Environment, machine: Machine, matrix: Matrix) -> str | None:
    """Why an environment that was planned elsewhere cannot use this machine's GPU. None if it can, or if unknown."""
    gpu, cards = environment.gpu, [card for card in machine.gpus if card.capability]
    if gpu is None:
        return None
    listed = [card for card in cards if _is_listed(matrix, gpu.native + gpu.jit, card)]
    if cards and not listed:
        return (
            f"{environment.name} cannot use {' or '.join(dict.fromkeys(map(named, cards)))}: it serves "
            f"{describe(matrix, gpu.native + gpu.jit) or 'no known card'}."
        )
    causes = {card: ruled_out(matrix, environment, card.capability or "") for card in listed}
    if causes and all(causes.values()):
        return f"{environment.name} cannot use {named(listed[0])}: {causes[listed[0]]}."
    native = any(_is_listed(matrix, gpu.native, card) for card in listed if not causes[card])
    floor = driver_needed(gpu, matrix, windows=machine.wsl, by_ptx=bool(cards) and not native)
    if machine.driver and not reaches(machine.driver, floor):
        return f"{environment.name} needs driver {floor} or later here, and this machine has {machine.driver}."
    return None


def driver_needed(gpu: GpuSupport, matrix: Matrix, *, windows: bool = False, by_ptx: bool = False) -> str:
    """The lowest driver for a stack. To compile its PTX, a driver must be as new as the toolkit."""
    if any(toolkit.version == gpu.cuda for toolkit in matrix.cuda.toolkits):
        # An environment that always makes PTX was planned for more than its major's driver.
        always = numbers(gpu.driver) > numbers(driver_floor(matrix, gpu.cuda)) and gpu.driver_cuda == gpu.cuda
        return driver_floor(matrix, gpu.cuda, windows=windows, own=by_ptx or always)
    return gpu.driver


def driver_floor(matrix: Matrix, cuda: str, *, windows: bool = False, own: bool = False) -> str:
    """The lowest driver for a toolkit: its major's where there is one, unless the toolkit's `own` is asked for."""
    rows: list[Toolkit | Major] = [matrix.cuda.toolkit(cuda)]
    if not own and (family := matrix.cuda.major_of(cuda)):
        rows.append(family)
    # From CUDA 13 NVIDIA lists no Windows numbers; the branches are the same.
    floors = [row.windows or major(row.driver) for row in rows] if windows else [row.driver for row in rows]
    return min(floors, key=numbers)


def named(card: Gpu) -> str:
    """A card as a message names it."""
    if card.name == card.capability:
        return f"a card of capability {card.capability}"
    return f"the {card.name} (capability {card.capability})"


def _is_listed(matrix: Matrix, capabilities: Sequence[str], card: Gpu) -> bool:
    """Return whether a lock's list of GPUs includes this one, which the matrix may be too old to know."""
    capability, known = card.capability or "", matrix.hardware.capabilities
    if capability in known or capability in capabilities:
        return capability in capabilities
    # A list that skips a GPU which ordinary machine code would support stands for architecture-specific code.
    unlisted = [other for other in known if other not in capabilities]
    ordinary = [target for target in capabilities if all(runs([target], other) == "none" for other in unlisted)]
    return runs(ordinary, capability) == "native"
