"""Locking the packages that are unpacked into /usr/local/cuda."""

from collections.abc import Sequence

from envbuild.locking.conda import CondaForge
from envbuild.locking.debs import Debian, lock_nvidia
from envbuild.locking.indexes import PythonIndexes
from envbuild.locking.previous import Previous
from envbuild.model.lock import LockedFile
from envbuild.model.lock_spec import CudaPart


def lock_parts(
    parts: Sequence[CudaPart], previous: Previous, indexes: PythonIndexes, debian: Debian
) -> list[LockedFile]:
    """Return a file for each part: the earlier lock's where that still answers it. Only their own sources are asked."""

    def of(*sources: str) -> list[CudaPart]:
        return [part for part in parts if part.source in sources]

    def from_conda_forge(some: Sequence[CudaPart]) -> list[LockedFile]:
        return CondaForge(debian.system.glibc, indexes.sources, indexes.cache).cuda(some)

    return [
        *previous.cuda_parts(of("conda-forge"), from_conda_forge),
        *previous.cuda_parts(of("nvidia-cuda", "nvidia-ml"), lambda some: lock_nvidia(some, indexes.sources)),
        *previous.cuda_parts(of("pypi"), indexes.cuda),
        *debian.cuda(of("debian")),
    ]
