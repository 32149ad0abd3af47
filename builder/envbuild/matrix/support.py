"""Whether framework builds and their CUDA libraries support a GPU, according to the matrix."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from envbuild.matrix.code import parse_target, runs
from envbuild.matrix.schema import FrameworkBuild, Matrix
from envbuild.matrix.versions import major, numbers, reaches
from envbuild.model.environment import Environment
from envbuild.model.plan import Fit


class Unsupported(NamedTuple):
    """Why a GPU cannot be used."""

    cause: str
    is_too_new: bool
    depends_on_cuda: bool = True
    """Whether a build for another CUDA version could support the GPU."""


def support(
    matrix: Matrix, builds: Sequence[FrameworkBuild], cuda: str, cudnn: str, capability: str
) -> Fit | Unsupported:
    """Return how a GPU runs these builds with this CUDA and cuDNN, or why it cannot."""
    for fault in matrix.cuda.faults:
        if cuda in fault.cuda and capability in fault.cards:
            return Unsupported(fault.why, is_too_new=True)
    fit: Fit = "native"
    for build in builds:
        found = _build_support(build, capability)
        if isinstance(found, Unsupported):
            return found
        fit = "jit" if found == "jit" else fit
    libraries = {f"CUDA {cuda}": matrix.cuda.toolkit(cuda).cards}
    if cudnn:
        libraries[f"cuDNN {cudnn}"] = matrix.cudnn.cards(cudnn)
    for name, supported in libraries.items():
        if supported.starts_after(capability):
            return Unsupported(f"{name} needs capability {supported.low} or more", is_too_new=False)
        # The libraries' machine code supports the whole of its last major version.
        if supported.high and numbers(capability)[0] > numbers(supported.high)[0]:
            return Unsupported(f"{name} ends at capability {major(supported.high)}.x", is_too_new=True)
    if any(build.compiles for build in builds):
        ptxas = max([cuda, *(build.ptxas for build in builds if build.ptxas)], key=numbers)
        if not _compiles_for(matrix, ptxas, capability):
            cause = f"it compiles its kernels with the ptxas of CUDA {ptxas}, which does not support this GPU"
            return Unsupported(cause, is_too_new=True)
    return fit


def ruled_out(matrix: Matrix, environment: Environment, capability: str) -> str | None:
    """Return why the matrix says that a locked environment cannot use a GPU, or None. The lock may predate that fact.

    A lock does not record which builds it holds, so the GPU is ruled out only if every possible build rules it out.
    """
    gpu = environment.gpu
    if not gpu or not any(toolkit.version == gpu.cuda for toolkit in matrix.cuda.toolkits):
        return None
    cudnn = gpu.cudnn if gpu.cudnn and any(gpu.cudnn in row.versions for row in matrix.cudnn.support) else ""
    candidates = [
        [
            build
            for build in matrix.frameworks[framework.name].builds_of(framework.version)
            if build.cuda == gpu.cuda or (not build.brings and major(build.cuda) == major(gpu.cuda))
        ]
        for framework in environment.frameworks
        if framework.name in matrix.frameworks
    ]
    results = [support(matrix, builds, gpu.cuda, cudnn, capability) for builds in product(*filter(None, candidates))]
    causes = [result.cause for result in results if isinstance(result, Unsupported)]
    return causes[0] if len(causes) == len(results) else None


def _build_support(build: FrameworkBuild, capability: str) -> Fit | Unsupported:
    if build.cards and build.cards.starts_after(capability):
        return Unsupported(f"it needs capability {build.cards.low} or more", is_too_new=False)
    if build.cards and build.cards.ends_before(capability):
        if not build.code:  # the limit is in the framework's source, so a later CUDA does not help
            cause = f"its kernels do not work on GPUs after capability {build.cards.high}"
            return Unsupported(cause, is_too_new=True, depends_on_cuda=False)
        cause = f"it has no machine code for this GPU, and its PTX fails on GPUs after {build.cards.high}"
        return Unsupported(cause, is_too_new=True)
    names = (build.code or "").split()
    targets = [parse_target(name) for name in names]
    is_too_new = bool(targets) and numbers(capability) > targets[-1].version
    for fault in build.faults:
        if capability in fault.cards:
            return Unsupported(fault.why, is_too_new)
    verdict = runs(names, capability) if names else "native"
    if verdict == "none":
        listed = ", ".join(dict.fromkeys(target.capability + target.suffix for target in targets))
        return Unsupported(f"its CUDA {build.cuda} build has code for capabilities {listed} only", is_too_new)
    return "native" if verdict == "native" else "jit"


def _compiles_for(matrix: Matrix, toolkit: str, capability: str) -> bool:
    if architecture := matrix.hardware.architecture_of(capability):
        return reaches(toolkit, architecture.capabilities[capability])
    return capability in matrix.cuda.toolkit(toolkit).cards
