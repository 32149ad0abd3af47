"""The versions of CUDA and cuDNN that a set of framework builds can share.

A build either bundles CUDA, inside its wheel or as pinned dependencies, or needs envbuild to install CUDA for it.
"""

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
    """The version of cuDNN. Empty if none of the builds uses cuDNN."""
    packages: tuple[Libraries, CudnnLibrary | None] | None = None
    """The CUDA and cuDNN packages that envbuild installs. None if one of the builds bundles them."""


@lru_cache(maxsize=1 << 12)
def stacks_for(matrix: Matrix, builds: tuple[FrameworkBuild, ...]) -> Sequence[CudaStack]:
    """Return every CUDA stack that all the builds can load, starting with the versions that they were built with."""
    bundling = [build for build in builds if build.brings]
    needing = [build for build in builds if not build.brings]
    if bundling:
        if len(bundling) > 1:
            return []
        stacks = [CudaStack(bundling[0].cuda, bundling[0].cudnn)]
        if needing and bundling[0].brings == "inside":
            stacks = _stacks_beside_bundled(matrix, stacks[0], needing)
    elif any(build.cudnn for build in needing):
        stacks = _installable(matrix)
    else:
        stacks = [CudaStack(libraries.cuda, "", (libraries, None)) for libraries in matrix.cuda.libraries]
    for build in needing:
        cuda, cudnn = cuda_accepted(matrix, build), build.cudnn and cudnn_accepted(build)
        stacks = [stack for stack in stacks if stack.cuda in cuda and (not cudnn or stack.cudnn in cudnn)]
    best_cuda, best_cudnn = numbers(default_cuda(builds)), max(numbers(build.cudnn) for build in builds)
    return sorted(stacks, key=lambda stack: (_distance(stack.cuda, best_cuda), _distance(stack.cudnn, best_cudnn)))


def default_cuda(builds: Sequence[FrameworkBuild]) -> str:
    """Return the newest CUDA version that the builds were compiled with.

    Builds that use no cuDNN accept more versions, so they count only if no build uses cuDNN.
    """
    with_cudnn = [build for build in builds if build.cudnn]
    return max((build.cuda for build in with_cudnn or builds), key=numbers)


def _stacks_beside_bundled(matrix: Matrix, bundled: CudaStack, needing: Sequence[FrameworkBuild]) -> list[CudaStack]:
    """Return the stacks for builds that need CUDA, when another build has CUDA inside its wheel.

    Other frameworks cannot load libraries from inside that wheel, so they get a second copy of the same CUDA version. A
    second cuDNN is never installed.
    """
    if any(build.cudnn for build in needing):
        return []
    return [bundled._replace(packages=(row, None)) for row in matrix.cuda.libraries if row.cuda == bundled.cuda]


@lru_cache(maxsize=4)
def _installable(matrix: Matrix) -> list[CudaStack]:
    return [
        CudaStack(libraries.cuda, minor(cudnn.version), (libraries, cudnn))
        for libraries in matrix.cuda.libraries
        for cudnn in matrix.cudnn.libraries
        if libraries.cuda in cudnn.cuda
    ]


def cuda_accepted(matrix: Matrix, build: FrameworkBuild) -> Span:
    """Return the range of CUDA versions that a build can load."""
    if build.cuda_accepts:
        return build.cuda_accepts
    family = matrix.cuda.major_of(build.cuda)
    return Span(f"{build.cuda}-{family.version}" if family and build.cuda in family.shared else build.cuda)


def cudnn_accepted(build: FrameworkBuild) -> Span:
    """Return the range of cuDNN versions that a build can load."""
    return build.cudnn_accepts or Span(f"{build.cudnn}-{major(build.cudnn)}")


def describe_needs(matrix: Matrix, build: FrameworkBuild) -> str:
    """Describe a build's CUDA requirement, as a phrase that follows the name of its release."""
    if build.brings == "inside":
        return f"bundles CUDA {build.cuda} inside its wheel, where no other framework can use it"
    if build.brings:
        return f"pins CUDA {build.cuda} with cuDNN {build.cudnn}"
    cudnn = f" with cuDNN {_in_words(cudnn_accepted(build))}" if build.cudnn else ""
    return f"needs CUDA {_in_words(cuda_accepted(matrix, build))}{cudnn}"


def _in_words(span: Span) -> str:
    return f"{span.low} or a later {span.high}.x" if span.high == major(span.low) else span.in_words()


def _distance(version: str, best: tuple[int, ...]) -> tuple[int, ...]:
    """Return a sort key that puts `best` first, then newer versions in rising order, then older in falling order."""
    parts = numbers(version)
    return (0, *parts) if parts >= best else (1, *(-part for part in parts))
