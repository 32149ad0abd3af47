"""The repairs that may cure a package's fault, likeliest first. Only building and importing tells which one does."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from envbuild.cache.content import Cache
from envbuild.locking.dates import YEAR, Calendar
from envbuild.locking.indexes import PythonIndexes
from envbuild.locking.lookups import debian_package_with, debian_package_with_program, requirement_for_module
from envbuild.locking.names import is_held
from envbuild.locking.problem import USUAL, Routes
from envbuild.locking.sources.addresses import Sources
from envbuild.matrix import Matrix
from envbuild.model.lock import Lock, Repair
from envbuild.model.platform import LINUX_AMD64
from envbuild.model.report import PackageFault, is_gpu_library

_EXTRA = re.compile(r"""\bextra\s*==\s*["']([\w.-]+)["']""")


class Remedies:
    """The repairs for the faults of one lock's image. The solver turns down those that would move a pin."""

    def __init__(self, lock: Lock, matrix: Matrix, sources: Sources, cache: Cache) -> None:
        self._lock, self._matrix, self._sources, self._cache = lock, matrix, sources, cache
        self._indexes = PythonIndexes(lock.environment.python, LINUX_AMD64.glibc, sources, cache)
        self._calendar = Calendar(self._indexes, Routes(), {})
        files = [file for layer in ("framework", "packages") for file in lock.layers.get(layer, ())]
        self._files = {str(canonicalize_name(file.name)): file for file in files}

    def additions(self, fault: PackageFault) -> Iterator[Repair]:
        """Yield what may be missing: a Debian package, an extra that the package declares, or a well-known package."""
        if not fault.missing:
            return
        if fault.kind == "missing-module":
            yield from self._for_module(fault.package, fault.missing)
            return
        debian = None
        if fault.kind == "missing-program":
            debian = debian_package_with_program(fault.missing, self._sources, self._cache)
        elif fault.kind == "missing-library" and not is_gpu_library(fault.missing):
            debian = debian_package_with(fault.missing, self._sources, self._cache)
        if debian:
            yield Repair(fault.package, "debian", debian)

    def other_releases(self, fault: PackageFault) -> Iterator[Repair]:
        """Yield other releases of the packages in a fault: first of each other's time, then the next in each way."""
        if fault.kind in ("timeout", "gpu-code", "no-kernels"):  # none says that another release would do better
            return
        suspects = dict.fromkeys(filter(None, (fault.about, fault.raised_in, fault.package)))
        days = {name: day for name in suspects if (day := self._day_of(name))}
        movable = [name for name in days if not is_held(name, self._lock.environment)]
        for name in movable:
            for other in days:
                if days[other] < days[name]:
                    yield Repair(fault.package, "date", f"{name} {days[other]}")
        for name in movable:
            yield from (Repair(fault.package, "bound", bound) for bound in self._neighbours(name, days[name]))

    def _for_module(self, package: str, module: str) -> Iterator[Repair]:
        known = requirement_for_module(module, self._matrix)
        if known and known not in self._files:
            yield Repair(package, "package", known)
        elif extra := self._extra_with(package, canonicalize_name(module.partition(".")[0])):
            yield Repair(package, "package", f"{package}[{extra}]")

    def _extra_with(self, package: str, wanted: str) -> str | None:
        """Find the smallest extra of a package that brings another. Its own metadata vouches for the name."""
        file = self._files.get(package)
        release = self._indexes.contents(file).release if file and file.from_python_index else None
        if not release or wanted in self._files:
            return None
        brings: dict[str, set[str]] = {}
        for text in release.requires:
            if extra := _EXTRA.search(text):
                with suppress(InvalidRequirement):
                    brings.setdefault(extra[1], set()).add(canonicalize_name(Requirement(text).name))
        suitable = [extra for extra in brings if wanted in brings[extra]]
        return min(suitable, key=lambda extra: len(brings[extra]), default=None)

    def _day_of(self, name: str) -> date | None:
        """Return the day of a locked release. The name of a private package is not sent to PyPI."""
        file = self._files.get(name)
        return self._calendar.day_of(file) if file and file.source == USUAL else None

    def _neighbours(self, name: str, day: date) -> Iterator[str]:
        """Yield bounds for the minor release before the locked one and for the one after, if within a year of it."""
        locked = Version(self._files[name].version)
        last_day = min(day + YEAR, self._lock.as_of or date.max)
        others = [
            version
            for version, released in self._calendar.releases(name, last_day).items()
            if version.release[:2] != locked.release[:2] and day - released <= YEAR
        ]
        if earlier := [version for version in others if version < locked]:
            yield f"{name}<={max(earlier)}"
        if later := [version for version in others if version > locked]:
            yield f"{name}>={min(later)}"
