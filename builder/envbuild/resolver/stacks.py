"""Which CUDA and cuDNN can serve some builds together."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from envbuild.matrix import Matrix
from envbuild.matrix.schema import CudnnLibrary, FrameworkBuild, Libraries
from envbuild.matrix.versions import Span, major, minor, numbers


class CudaStack(NamedTuple):
    """A CUDA toolkit with its cuDNN."""

    cuda: str
    cudnn: str
    """Empty if no build can use one."""
    packages: tuple[Libraries, CudnnLibrary | None] | None = None
    """What envbuild installs. None when one of the builds brings the stack with it."""


@lru_cache(maxsize=1 << 12)
def stacks_for(matrix: Matrix, builds: tuple[FrameworkBuild, ...]) -> Sequence[CudaStack]:
    """Every stack that all of `builds` can load, nearest first to what they were built with."""
    bringers = [build for build in builds if build.brings]
    guests = [build for build in builds if not build.brings]
    if bringers:
        if len(bringers) > 1:
            return []
        stacks = [CudaStack(bringers[0].cuda, bringers[0].cudnn)]
        if guests and bringers[0].brings == "inside":
            stacks = _beside_private_copy(matrix, stacks[0], guests)
    elif any(build.cudnn for build in guests):
        stacks = _installable(matrix)
    else:
        stacks = [CudaStack(libraries.cuda, "", (libraries, None)) for libraries in matrix.cuda.libraries]
    for build in guests:
        cuda, cudnn = cuda_accepted(matrix, build), build.cudnn and cudnn_accepted(build)
        stacks = [stack for stack in stacks if stack.cuda in cuda and (not cudnn or stack.cudnn in cudnn)]
    best_cuda, best_cudnn = numbers(usual_cuda(builds)), max(numbers(b.cudnn) for b in builds)
    return sorted(stacks, key=lambda stack: (_distance(stack.cuda, best_cuda), _distance(stack.cudnn, best_cudnn)))


def usual_cuda(builds: Sequence[FrameworkBuild]) -> str:
    """The latest that they were built with. One that needs no cuDNN is the less particular, and follows the others."""
    return max((build.cuda for build in [one for one in builds if one.cudnn] or builds), key=numbers)


def _beside_private_copy(matrix: Matrix, private: CudaStack, guests: Sequence[FrameworkBuild]) -> list[CudaStack]:
    """Libraries inside a wheel are out of others' reach. Those get the same toolkit, but never a second cuDNN."""
    if any(build.cudnn for build in guests):
        return []
    return [private._replace(packages=(row, None)) for row in matrix.cuda.libraries if row.cuda == private.cuda]


@lru_cache(maxsize=4)
def _installable(matrix: Matrix) -> list[CudaStack]:
    return [
        CudaStack(libraries.cuda, minor(cudnn.version), (libraries, cudnn))
        for libraries in matrix.cuda.libraries
        for cudnn in matrix.cudnn.libraries
        if libraries.cuda in cudnn.cuda
    ]


def cuda_accepted(matrix: Matrix, build: FrameworkBuild) -> Span:
    if build.cuda_accepts:
        return build.cuda_accepts
    family = matrix.cuda.major_of(build.cuda)
    return Span(f"{build.cuda}-{family.version}" if family and build.cuda in family.shared else build.cuda)


def cudnn_accepted(build: FrameworkBuild) -> Span:
    return build.cudnn_accepts or Span(f"{build.cudnn}-{major(build.cudnn)}")


def needs(matrix: Matrix, build: FrameworkBuild) -> str:
    """A build's side of a conflict."""
    if build.brings == "inside":
        return f"carries its own CUDA {build.cuda} inside its wheel, where no other framework can use it"
    if build.brings:
        return f"pins CUDA {build.cuda} with cuDNN {build.cudnn}"
    cudnn = f" with cuDNN {_in_words(cudnn_accepted(build))}" if build.cudnn else ""
    return f"needs CUDA {_in_words(cuda_accepted(matrix, build))}{cudnn}"


def _in_words(span: Span) -> str:
    return f"{span.low} or a later {span.high}.x" if span.high == major(span.low) else span.in_words()


def _distance(version: str, best: tuple[int, ...]) -> tuple[int, ...]:
    """Sorts `best` first, then later versions upwards, then earlier ones downwards."""
    parts = numbers(version)
    return (0, *parts) if parts >= best else (1, *(-part for part in parts))
