"""Locking the packages that are unpacked into /usr/local/cuda."""

from collections.abc import Sequence

from builder.lock.conda import CondaForge
from builder.lock.debs import Debian, lock_nvidia
from builder.lock.indexes import PythonIndexes
from builder.lock.previous import Previous
from builder.model.lock import LockedFile
from builder.model.recipe import CudaPart


def lock_parts(
    parts: Sequence[CudaPart], previous: Previous, indexes: PythonIndexes, debian: Debian
) -> list[LockedFile]:
    """Return a file for each part: the earlier lock's where that still answers it. Only their own sources are asked."""

    def of(*sources: str) -> list[CudaPart]:
        return [part for part in parts if part.source in sources]

    def from_conda_forge(some: Sequence[CudaPart]) -> list[LockedFile]:
        return CondaForge(debian.system.glibc, indexes.sources, indexes.store).cuda(some)

    return [
        *previous.cuda_parts(of("conda-forge"), from_conda_forge),
        *previous.cuda_parts(of("nvidia-cuda", "nvidia-ml"), lambda some: lock_nvidia(some, indexes.sources)),
        *previous.cuda_parts(of("pypi"), indexes.cuda),
        *debian.cuda(of("debian")),
    ]
