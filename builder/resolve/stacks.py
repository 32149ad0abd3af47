"""Which CUDA and cuDNN can serve some builds together."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from builder.matrix import Matrix
from builder.matrix.schema import Build, CudnnLibrary, Libraries
from builder.matrix.versions import Span, major, minor, numbers


class Stack(NamedTuple):
    """A CUDA toolkit with its cuDNN."""

    cuda: str
    cudnn: str
    """Empty if no build can use one."""
    packages: tuple[Libraries, CudnnLibrary | None] | None = None
    """What envbuild installs. None when one of the builds brings the stack with it."""


@lru_cache(maxsize=1 << 12)
def stacks_for(matrix: Matrix, builds: tuple[Build, ...]) -> Sequence[Stack]:
    """Every stack that all of `builds` can load, nearest first to what they were built with."""
    bringers = [build for build in builds if build.brings]
    guests = [build for build in builds if not build.brings]
    if bringers:
        # Libraries inside a wheel are out of other frameworks' reach, and CUDA is never in an image twice.
        if len(bringers) > 1 or (guests and bringers[0].brings == "inside"):
            return []
        stacks = [Stack(bringers[0].cuda, bringers[0].cudnn)]
    elif any(build.cudnn for build in guests):
        stacks = _installable(matrix)
    else:
        stacks = [Stack(libraries.cuda, "", (libraries, None)) for libraries in matrix.cuda.libraries]
    for build in guests:
        cuda, cudnn = cuda_accepted(matrix, build), build.cudnn and cudnn_accepted(build)
        stacks = [stack for stack in stacks if stack.cuda in cuda and (not cudnn or stack.cudnn in cudnn)]
    best_cuda, best_cudnn = max(numbers(b.cuda) for b in builds), max(numbers(b.cudnn) for b in builds)
    return sorted(stacks, key=lambda stack: (_distance(stack.cuda, best_cuda), _distance(stack.cudnn, best_cudnn)))


@lru_cache(maxsize=4)
def _installable(matrix: Matrix) -> list[Stack]:
    return [
        Stack(libraries.cuda, minor(cudnn.version), (libraries, cudnn))
        for libraries in matrix.cuda.libraries
        for cudnn in matrix.cudnn.libraries
        if libraries.cuda in cudnn.cuda
    ]


def cuda_accepted(matrix: Matrix, build: Build) -> Span:
    if build.cuda_accepts:
        return build.cuda_accepts
    family = matrix.cuda.major_of(build.cuda)
    return Span(f"{build.cuda}-{family.version}" if family and build.cuda in family.shared else build.cuda)


def cudnn_accepted(build: Build) -> Span:
    return build.cudnn_accepts or Span(f"{build.cudnn}-{major(build.cudnn)}")


def needs(matrix: Matrix, build: Build) -> str:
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
