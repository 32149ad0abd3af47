"""Decides which files of a previous lock can be kept when locking again.

The previous lock is untrusted, so it only selects among files that the lock spec needs anyway. It adds no Python
packages except the well-known ones in its repairs, and URLs that appear only in that lock are never requested.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase

from packaging.utils import canonicalize_name
from packaging.version import Version

from envbuild.locking.names import parse_requirement
from envbuild.locking.system import BaseSystem
from envbuild.model.environment import Environment
from envbuild.model.lock import LayerName, Lock, LockedFile, Repair
from envbuild.model.lock_spec import CudaPart, LockSpec

_SITE_PACKAGES_LAYERS: tuple[LayerName, ...] = ("cuda", "cudnn", "framework", "packages")


class PreviousLock:
    """The parts of a previous lock that still apply to a lock spec. If `lock` is None, every part is empty."""

    def __init__(self, lock: Lock | None, lock_spec: LockSpec, system: BaseSystem) -> None:
        self._lock, self._lock_spec, self._system = lock, lock_spec, system
        self._layers = lock.layers if lock else {}
        old, new = lock.environment if lock else lock_spec.environment, lock_spec.environment
        old_base = lock.base.digest if lock and lock.base else None
        self._same_system = old_base == (system.image.digest if system.image else None)
        self._same_python = old.python == new.python
        self._same_cuda = _cuda_versions(old) == _cuda_versions(new)
        same_frameworks = _framework_versions(old) == _framework_versions(new)
        self._same_cutoff = same_frameworks and (lock.as_of if lock else None) == lock_spec.asked_as_of
        self.same_environment = same_frameworks and self._same_python and self._same_cuda
        """Whether the frameworks, Python and CUDA all have the same versions as before."""
        self.repairs = lock.repairs if lock and self._same_cutoff else ()
        self.snapshots = dict(lock.snapshots) if lock and self._same_system else {}

    def for_lock_spec(self, lock_spec: LockSpec) -> "PreviousLock":
        """Return the parts of the same previous lock that apply to another lock spec."""
        return PreviousLock(self._lock, lock_spec, self._system)

    @property
    def debs(self) -> dict[LayerName, list[LockedFile]]:
        """The previous lock's Debian packages, by layer. Empty if the base image has changed."""
        layers = self._layers if self._same_system else {}
        return {name: [file for file in files if _is_deb(file)] for name, files in layers.items()}

    @property
    def python(self) -> list[LockedFile]:
        """The previous lock's conda-forge packages for Python and its native libraries."""
        return [file for file in self._files("python") if _is_conda(file)]

    @property
    def packages(self) -> dict[str, LockedFile]:
        """The previous lock's packages from Python indexes. Empty if the frameworks or the cutoff date have changed."""
        return _index_packages(self._files(*_SITE_PACKAGES_LAYERS)) if self._same_cutoff else {}

    @property
    def private_indexes(self) -> dict[str, str]:
        """The index URL of each package that came from an extra index that the lock spec still lists."""
        files = [file for file in self._files("packages") if file.source == "index"]
        return {file.name: file.url for file in files if file.url in self._lock_spec.user_packages.indexes and file.url}

    @property
    def url_packages(self) -> list[LockedFile]:
        """The previous lock's packages that came from a git repository or a direct URL."""
        return [file for file in self._files("packages") if file.source in ("git", "url")]

    def reusable_python(self) -> list[LockedFile]:
        """Return the previous Python layer if it can be kept unchanged, or else an empty list.

        Solving again might not give the same layer, because conda-forge edits the metadata of published packages.
        """
        versions = {file.name: file.version for file in self.python}
        has_version = versions.get("python", "").startswith(f"{self._lock_spec.environment.python}.")
        is_valid = has_version and len(self.python) == len(self._files("python"))
        return self.python if self.same_environment and self._same_system and is_valid else []

    def installer(self, name: str, source: str) -> LockedFile | None:
        """Return the previous file of micromamba or uv, unless Python has changed and may be too new for that file."""
        if not self._same_python:
            return None
        files = self._files("installers")
        return next((file for file in files if _is_file_of(file, name) and file.source == source), None)

    def cuda_parts(
        self, parts: Sequence[CudaPart], choose: Callable[[Sequence[CudaPart]], list[LockedFile]]
    ) -> list[LockedFile]:
        """Return a file for each CUDA part: the previous file if it still matches, or else the file from `choose`."""
        kept = [self._cuda_part(part) for part in parts]
        if all(kept):
            return [file for file in kept if file]
        return [old or new for old, new in zip(kept, choose(parts), strict=True)]

    def repairs_for(self, files: Iterable[LockedFile]) -> list[Repair]:
        """Return the previous repairs for the packages in `files` whose versions have not changed."""
        previous = {(file.name, file.version) for file in self._files(*_SITE_PACKAGES_LAYERS)}
        unchanged = {file.name for file in files if (file.name, file.version) in previous}
        return [repair for repair in self.repairs if repair.package in unchanged]

    def build_tools(self, layer: LayerName, requirements: Sequence[str]) -> tuple[list[str], dict[str, LockedFile]]:
        """Return the requirements to solve for a layer of build tools, and the previous files to prefer.

        The matrix's version bounds are dropped for tools that are already locked, so a matrix update moves nothing.
        """
        # Some locks have the tools for compiled packages in `builders`, and those tools must keep their versions.
        kept = _index_packages(self._files("builders", layer) if layer == "toolchain" else self._files(layer))
        loosened = []
        for text in requirements:
            name = parse_requirement(text).name
            is_from_matrix = text in self._lock_spec.installers.build_requirements
            loosened.append(name if is_from_matrix and name in kept and self._same_python else text)
        return loosened, kept

    def _cuda_part(self, part: CudaPart) -> LockedFile | None:
        if not self._same_cuda:
            return None
        for file in self._files("cuda", "cudnn", "devel", "toolchain"):
            is_same_part = _is_file_of(file, part.name) and (file.source, file.take) == (part.source, part.take)
            if is_same_part and (self.same_environment or fnmatchcase(file.version, part.version)):
                return file
        return None

    def _files(self, *layers: LayerName) -> list[LockedFile]:
        return [file for layer in layers for file in self._layers.get(layer, ())]


def _framework_versions(environment: Environment) -> set[tuple[str, str]]:
    return {(framework.name, framework.version) for framework in environment.frameworks}


def _cuda_versions(environment: Environment) -> tuple[str, str] | None:
    return (environment.gpu.cuda, environment.gpu.cudnn) if environment.gpu else None


def _is_file_of(file: LockedFile, name: str) -> bool:
    """Return whether both a file's package name and its file name match `name`, and the file has no URL of its own."""
    stem = name.replace("_", "-")
    return file.name == name and not file.url and file.filename.lower().replace("_", "-").startswith(f"{stem}-")


def _is_conda(file: LockedFile) -> bool:
    has_valid_name = re.fullmatch(r"[a-z0-9_.-]+", file.name)
    return bool(has_valid_name) and file.source == "conda-forge" and _is_file_of(file, file.name)


def _is_deb(file: LockedFile) -> bool:
    return file.source.startswith("debian") and _is_file_of(file, file.name)


def _index_packages(files: Iterable[LockedFile]) -> dict[str, LockedFile]:
    return {file.name: file for file in files if file.from_python_index and not file.take and _is_valid_release(file)}


def _is_valid_release(file: LockedFile) -> bool:
    try:
        canonicalize_name(file.name, validate=True)
        Version(file.version)
    except ValueError:
        return False
    return True
