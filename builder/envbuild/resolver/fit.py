"""Which GPUs and drivers can run a set of framework builds on a CUDA stack."""

from collections.abc import Sequence

from envbuild.errors import DriverTooOld, GpuTooNew, GpuTooOld
from envbuild.matrix import Matrix
from envbuild.matrix.compatibility import driver_floor, named
from envbuild.matrix.schema import FrameworkBuild
from envbuild.matrix.support import Unsupported, support
from envbuild.matrix.versions import major, numbers, reaches
from envbuild.model.environment import GpuSupport
from envbuild.model.machine import Machine
from envbuild.model.plan import Fit
from envbuild.resolver.incompatibility import Incompatibility, Stage
from envbuild.resolver.stacks import CudaStack


def fit_machine(
    matrix: Matrix, builds: Sequence[FrameworkBuild], stack: CudaStack, machine: Machine
) -> Fit | Incompatibility | None:
    """Return whether a machine runs these builds from machine code or from PTX, or why it cannot run them.

    The result is None if no GPU is known and the driver, if there is one, is new enough. The cause of an
    incompatibility has no subject: the caller puts the name of the release before it.
    """
    fit: Fit | None = None
    for gpu in machine.gpus:
        found = fit_gpu(matrix, builds, stack, gpu.capability or "")
        if isinstance(found, Incompatibility):
            return found._replace(cause=f"cannot use {named(gpu)}: {found.cause}")
        fit = "jit" if "jit" in (fit, found) else "native"
    # A driver cannot compile PTX from a toolkit newer than itself.
    cuda = max([stack.cuda, *(build.cuda for build in builds)], key=numbers) if fit == "jit" else stack.cuda
    by_ptx = fit == "jit" or any(build.emits_ptx for build in builds)
    floor = driver_floor(matrix, cuda, windows=machine.wsl, own=by_ptx)
    if machine.driver and not reaches(machine.driver, floor):
        purpose = f"to compile PTX for this GPU with CUDA {cuda}" if by_ptx else f"for CUDA {cuda}"
        cause = f"needs driver {floor} or later {purpose}, not {machine.driver}"
        return Incompatibility(DriverTooOld, cause, Stage.DRIVER, (-numbers(floor)[0],))
    return fit


def fit_gpu(
    matrix: Matrix, builds: Sequence[FrameworkBuild], stack: CudaStack, capability: str
) -> Fit | Incompatibility:
    """Return whether a GPU of this compute capability runs the builds from machine code or PTX, or why it cannot."""
    found = support(matrix, builds, stack.cuda, stack.cudnn, capability)
    if not isinstance(found, Unsupported):
        return found
    version = numbers(stack.cuda) if found.depends_on_cuda else ()
    if found.is_too_new:
        return Incompatibility(GpuTooNew, found.cause, Stage.GPU, version)
    return Incompatibility(GpuTooOld, found.cause, Stage.GPU, tuple(-part for part in version))


def gpu_support(matrix: Matrix, builds: Sequence[FrameworkBuild], stack: CudaStack) -> GpuSupport:
    """Return the GPUs and the minimum driver that can run these builds on this CUDA stack."""
    fits = {capability: fit_gpu(matrix, builds, stack, capability) for capability in matrix.hardware.capabilities}
    needs_own_driver = any(build.emits_ptx for build in builds) or not matrix.cuda.major_of(stack.cuda)
    return GpuSupport(
        cuda=stack.cuda,
        cudnn=stack.cudnn,
        driver=driver_floor(matrix, stack.cuda, own=needs_own_driver),
        driver_cuda=stack.cuda if needs_own_driver else f"{major(stack.cuda)}.0",
        native=tuple(capability for capability, fit in fits.items() if fit == "native"),
        jit=tuple(capability for capability, fit in fits.items() if fit == "jit"),
    )
