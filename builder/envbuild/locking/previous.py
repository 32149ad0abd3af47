"""What may be kept of an earlier lock.

The lock may be a stranger's, so it only ever chooses among what the recipe needs anyway: it adds no Python package
but the well-known ones of its repairs, and no address of its own is asked for anything.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from envbuild.locking.names import framework_distributions, parse
from envbuild.locking.problem import Problem
from envbuild.locking.system import BaseSystem
from envbuild.model.environment import Environment
from envbuild.model.lock import LayerName, Lock, LockedFile, Repair
from envbuild.model.lock_spec import CudaPart, LockSpec

_IN_SITE_PACKAGES: tuple[LayerName, ...] = ("cuda", "cudnn", "framework", "packages")


class Previous:
    """An earlier lock, as far as it applies to a recipe. With no lock, everything here is empty."""

    def __init__(self, lock: Lock | None, lock_spec: LockSpec, system: BaseSystem) -> None:
        self._lock, self._lock_spec, self._system = lock, lock_spec, system
        self._layers = lock.layers if lock else {}
        old, new = lock.environment if lock else lock_spec.environment, lock_spec.environment
        old_base = lock.base.digest if lock and lock.base else None
        self._same_system = old_base == (system.image.digest if system.image else None)
        self._same_python = old.python == new.python
        self._same_cuda = _cuda(old) == _cuda(new)
        same_frameworks = _releases(old) == _releases(new)
        self._same_era = same_frameworks and (lock.as_of if lock else None) == lock_spec.asked_as_of
        self._same_stack = same_frameworks and self._same_python and self._same_cuda
        self.repairs = lock.repairs if lock and self._same_era else ()
        self.snapshots = dict(lock.snapshots) if lock and self._same_system else {}

    def for_lock_spec(self, lock_spec: LockSpec) -> "Previous":
        return Previous(self._lock, lock_spec, self._system)

    @property
    def debs(self) -> dict[LayerName, list[LockedFile]]:
        """Debian's packages, by layer."""
        layers = self._layers if self._same_system else {}
        return {name: [file for file in files if _is_deb(file)] for name, files in layers.items()}

    @property
    def python(self) -> list[LockedFile]:
        """conda-forge's Python and the libraries under it."""
        return [file for file in self._files("python") if _is_conda(file)]

    def whole_python(self) -> list[LockedFile]:
        """The Python layer, if it can stay as it is. conda-forge edits its index, and may no longer solve to this."""
        versions = {file.name: file.version for file in self.python}
        is_that_python = versions.get("python", "").startswith(f"{self._lock_spec.environment.python}.")
        is_sound = is_that_python and len(self.python) == len(self._files("python"))
        return self.python if self._same_stack and self._same_system and is_sound else []

    def installer(self, name: str, source: str) -> LockedFile | None:
        """micromamba or uv. One that is older than the Python may not know it."""
        if not self._same_python:
            return None
        named = [file for file in self._files("installers") if _is_file_of(file, name) and file.source == source]
        return named[0] if named else None

    def cuda_parts(
        self, parts: Sequence[CudaPart], choose: Callable[[Sequence[CudaPart]], list[LockedFile]]
    ) -> list[LockedFile]:
        """A file for each part: the earlier one, or else what `choose` gives."""
        kept = [self._cuda_part(part) for part in parts]
        if all(kept):
            return [file for file in kept if file]
        return [old or new for old, new in zip(kept, choose(parts), strict=True)]

    @property
    def packages(self) -> dict[str, LockedFile]:
        """The Python packages that came from an index, unless they are of another era."""
        return _from_indexes(self._files(*_IN_SITE_PACKAGES)) if self._same_era else {}

    @property
    def private_indexes(self) -> dict[str, str]:
        """For each package that came from one of the recipe's own indexes, that index."""
        files = [file for file in self._files("packages") if file.source == "index"]
        return {file.name: file.url for file in files if file.url in self._lock_spec.user_packages.indexes and file.url}

    @property
    def direct(self) -> list[LockedFile]:
        """The packages that were given by address."""
        return [file for file in self._files("packages") if file.source in ("git", "url")]

    def repairs_for(self, files: Iterable[LockedFile]) -> list[Repair]:
        """The earlier repairs of packages that are still among these files, in the same release."""
        earlier = {(file.name, file.version) for file in self._files(*_IN_SITE_PACKAGES)}
        unchanged = {file.name for file in files if (file.name, file.version) in earlier}
        return [repair for repair in self.repairs if repair.package in unchanged]

    def framework_problem(self, problem: Problem) -> Problem:
        """The frameworks' problem, less whatever the matrix has come to say against the earlier files."""
        kept = {name: file for name, file in self.packages.items() if not file.url}
        problem = replace(problem, kept=kept)
        if not self._same_stack:
            return problem
        users_own = framework_distributions()

        def rules_out(requirement: Requirement) -> bool:
            file = kept.get(requirement.name)
            return bool(
                file
                and file.name not in users_own
                and not requirement.specifier.contains(file.version, prereleases=True)
            )

        requirements = []
        for text in problem.requirements:
            requirement = parse(text)
            requirements.append(requirement.name if rules_out(requirement) else text)
        constraints = [text for text in problem.constraints if not rules_out(parse(text))]
        return replace(problem, requirements=requirements, constraints=constraints)

    def tools_problem(self, layer: LayerName, requirements: Sequence[str]) -> Problem:
        """The problem of what builds source packages, for `installers`, `builders` or `toolchain`."""
        # The first release had the tools of compiled sources in `builders` too.
        kept = _from_indexes(self._files("builders", layer) if layer == "toolchain" else self._files(layer))
        loosened = []
        for text in requirements:
            name = parse(text).name
            is_the_matrixs = text in self._lock_spec.installers.build_requirements
            loosened.append(name if is_the_matrixs and name in kept and self._same_python else text)
        return Problem(loosened, kept=kept)

    def _cuda_part(self, part: CudaPart) -> LockedFile | None:
        if not self._same_cuda:
            return None
        for file in self._files("cuda", "cudnn", "devel", "toolchain"):
            is_that_part = _is_file_of(file, part.name) and (file.source, file.take) == (part.source, part.take)
            if is_that_part and (self._same_stack or fnmatchcase(file.version, part.version)):
                return file
        return None

    def _files(self, *layers: LayerName) -> list[LockedFile]:
        return [file for layer in layers for file in self._layers.get(layer, ())]


def _releases(environment: Environment) -> set[tuple[str, str]]:
    return {(framework.name, framework.version) for framework in environment.frameworks}


def _cuda(environment: Environment) -> tuple[str, str] | None:
    return (environment.gpu.cuda, environment.gpu.cudnn) if environment.gpu else None


def _is_file_of(file: LockedFile, name: str) -> bool:
    """Whether it is that package, by its file name too, and from a source that is not an address."""
    stem = name.replace("_", "-")
    return file.name == name and not file.url and file.filename.lower().replace("_", "-").startswith(f"{stem}-")


def _is_conda(file: LockedFile) -> bool:
    is_name = re.fullmatch(r"[a-z0-9_.-]+", file.name)
    return bool(is_name) and file.source == "conda-forge" and _is_file_of(file, file.name)


def _is_deb(file: LockedFile) -> bool:
    return file.source.startswith("debian") and _is_file_of(file, file.name)


def _from_indexes(files: Iterable[LockedFile]) -> dict[str, LockedFile]:
    return {file.name: file for file in files if file.from_python_index and not file.take and _is_release(file)}


def _is_release(file: LockedFile) -> bool:
    try:
        canonicalize_name(file.name, validate=True)
        Version(file.version)
    except ValueError:
        return False
    return True
