"""Checking whether an existing environment can use a machine's GPUs and driver."""

from collections.abc import Sequence

from envbuild.matrix.code import runs
from envbuild.matrix.gpus import describe
from envbuild.matrix.schema import Major, Matrix, Toolkit
from envbuild.matrix.support import ruled_out
from envbuild.matrix.versions import major, numbers, reaches
from envbuild.model.environment import Environment, GpuSupport
from envbuild.model.machine import Gpu, Machine


def incompatibility(environment: Environment, machine: Machine, matrix: Matrix) -> str | None:
    """Return why an environment cannot use a machine's GPUs or driver. Return None if it can, or if that is unknown."""
    gpu, devices = environment.gpu, [device for device in machine.gpus if device.capability]
    if gpu is None:
        return None
    listed = [device for device in devices if _is_listed(matrix, gpu.native + gpu.jit, device)]
    if devices and not listed:
        return (
            f"{environment.name} cannot use {' or '.join(dict.fromkeys(map(named, devices)))}: it supports "
            f"{describe(matrix, gpu.native + gpu.jit) or 'no known GPU'}."
        )
    causes = {device: ruled_out(matrix, environment, device.capability or "") for device in listed}
    if causes and all(causes.values()):
        return f"{environment.name} cannot use {named(listed[0])}: {causes[listed[0]]}."
    native = any(_is_listed(matrix, gpu.native, device) for device in listed if not causes[device])
    floor = driver_needed(gpu, matrix, windows=machine.wsl, by_ptx=bool(devices) and not native)
    if machine.driver and not reaches(machine.driver, floor):
        return f"{environment.name} needs driver {floor} or later here, and this machine has {machine.driver}."
    return None


def driver_needed(gpu: GpuSupport, matrix: Matrix, *, windows: bool = False, by_ptx: bool = False) -> str:
    """Return the oldest driver that runs an environment. To compile PTX, the driver must be as new as the toolkit."""
    if any(toolkit.version == gpu.cuda for toolkit in matrix.cuda.toolkits):
        # An environment that always generates PTX records the toolkit's own driver rather than its major version's.
        always = numbers(gpu.driver) > numbers(driver_floor(matrix, gpu.cuda)) and gpu.driver_cuda == gpu.cuda
        return driver_floor(matrix, gpu.cuda, windows=windows, own=by_ptx or always)
    return gpu.driver


def driver_floor(matrix: Matrix, cuda: str, *, windows: bool = False, own: bool = False) -> str:
    """Return the oldest driver that runs a CUDA toolkit.

    From CUDA 11, any driver for the toolkit's major version is enough. With `own`, return the driver that was released
    with the toolkit instead.
    """
    rows: list[Toolkit | Major] = [matrix.cuda.toolkit(cuda)]
    if not own and (family := matrix.cuda.major_of(cuda)):
        rows.append(family)
    # From CUDA 13, NVIDIA lists no Windows driver versions, because the branches match those of Linux.
    floors = [row.windows or major(row.driver) for row in rows] if windows else [row.driver for row in rows]
    return min(floors, key=numbers)


def named(gpu: Gpu) -> str:
    """Return a phrase for a GPU in a message, such as `the T4 (capability 7.5)`."""
    if gpu.name == gpu.capability:
        return f"a GPU of capability {gpu.capability}"
    return f"the {gpu.name} (capability {gpu.capability})"


def _is_listed(matrix: Matrix, capabilities: Sequence[str], gpu: Gpu) -> bool:
    """Return whether a lock's list of capabilities includes this GPU, which may be newer than the matrix."""
    capability, known = gpu.capability or "", matrix.hardware.capabilities
    if capability in known or capability in capabilities:
        return capability in capabilities
    # If the list omits a GPU that ordinary machine code would support, the code is architecture-specific.
    unlisted = [other for other in known if other not in capabilities]
    ordinary = [target for target in capabilities if all(runs([target], other) == "none" for other in unlisted)]
    return runs(ordinary, capability) == "native"
