"""Proposes changes to a lock that may fix a package that failed its checks, with the most likely change first.

Only building the image and importing the package shows which change works.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from envbuild.cache.content import Cache
from envbuild.locking.debian.contents import package_with_library, package_with_program
from envbuild.locking.debian.index import DebianArchive
from envbuild.locking.names import is_protected
from envbuild.locking.pypi.history import YEAR, ReleaseHistory
from envbuild.locking.pypi.indexes import PythonIndexes
from envbuild.locking.pypi.problem import PYPI, IndexRoutes
from envbuild.locking.sources.addresses import Sources
from envbuild.matrix import Matrix
from envbuild.model.lock import Lock, Repair
from envbuild.model.report import PackageFault, is_gpu_library

_EXTRA = re.compile(r"""\bextra\s*==\s*["']([\w.-]+)["']""")


class RepairFinder:
    """Proposes repairs for the failed packages of one lock. The solver later rejects repairs that break a pin."""

    def __init__(self, lock: Lock, matrix: Matrix, sources: Sources, cache: Cache) -> None:
        self._lock, self._matrix, self._cache = lock, matrix, cache
        self._debian = DebianArchive(lock.environment.platform, sources)
        self._indexes = PythonIndexes(lock.environment.python, lock.environment.platform, sources, cache)
        self._history = ReleaseHistory(self._indexes, IndexRoutes(), {})
        files = [file for layer in ("framework", "packages") for file in lock.layers.get(layer, ())]
        self._files = {str(canonicalize_name(file.name)): file for file in files}

    def additions(self, failure: PackageFault) -> Iterator[Repair]:
        """Yield repairs that install what is missing: a Debian package, an extra, or a well-known Python package."""
        if not failure.missing:
            return
        if failure.kind == "missing-module":
            yield from self._add_module(failure.package, failure.missing)
            return
        deb = None
        if failure.kind == "missing-program":
            deb = package_with_program(failure.missing, self._debian, self._cache)
        elif failure.kind == "missing-library" and not is_gpu_library(failure.missing):
            deb = package_with_library(failure.missing, self._debian, self._cache)
        if deb:
            yield Repair(failure.package, "debian", deb)

    def other_releases(self, failure: PackageFault) -> Iterator[Repair]:
        """Yield repairs that change the version of a package that is involved in a failure.

        The first repairs move a newer package back to the release date of an older one. The rest try each package's
        previous and next minor release.
        """
        if failure.kind in ("timeout", "gpu-code", "no-kernels"):  # these do not suggest that another release works
            return
        suspects = dict.fromkeys(filter(None, (failure.about, failure.raised_in, failure.package)))
        dates = {name: released for name in suspects if (released := self._release_date(name))}
        movable = [name for name in dates if not is_protected(name, self._lock.environment)]
        for name in movable:
            for other in dates:
                if dates[other] < dates[name]:
                    yield Repair(failure.package, "date", f"{name} {dates[other]}")
        for name in movable:
            yield from (Repair(failure.package, "bound", bound) for bound in self._adjacent_bounds(name, dates[name]))

    def _add_module(self, package: str, module: str) -> Iterator[Repair]:
        known = requirement_for_module(module, self._matrix)
        if known and known not in self._files:
            yield Repair(package, "package", known)
        elif extra := self._smallest_extra_with(package, canonicalize_name(module.partition(".")[0])):
            yield Repair(package, "package", f"{package}[{extra}]")

    def _smallest_extra_with(self, package: str, dependency: str) -> str | None:
        """Return a package's smallest extra that installs `dependency`. A name that the package declares is trusted."""
        file = self._files.get(package)
        release = self._indexes.metadata(file).release if file and file.from_python_index else None
        if not release or dependency in self._files:
            return None
        extras: dict[str, set[str]] = {}
        for text in release.requires:
            if match := _EXTRA.search(text):
                with suppress(InvalidRequirement):
                    extras.setdefault(match[1], set()).add(canonicalize_name(Requirement(text).name))
        suitable = [extra for extra in extras if dependency in extras[extra]]
        return min(suitable, key=lambda extra: len(extras[extra]), default=None)

    def _release_date(self, name: str) -> date | None:
        """Return a locked package's release date. Private packages give None, so that PyPI never sees their names."""
        file = self._files.get(name)
        return self._history.date_of(file) if file and file.source == PYPI else None

    def _adjacent_bounds(self, name: str, released: date) -> Iterator[str]:
        """Yield constraints for the minor releases before and after the locked release, if they are within a year."""
        locked = Version(self._files[name].version)
        cutoff = min(released + YEAR, self._lock.as_of or date.max)
        others = [
            version
            for version, other_date in self._history.releases(name, cutoff).items()
            if version.release[:2] != locked.release[:2] and released - other_date <= YEAR
        ]
        if earlier := [version for version in others if version < locked]:
            yield f"{name}<={max(earlier)}"
        if later := [version for version in others if version > locked]:
            yield f"{name}>={min(later)}"


def requirement_for_module(module: str, matrix: Matrix) -> str | None:
    """Return the well-known package that provides a module or one of its parent modules.

    Other modules give None, because anyone could have published a package of that name on PyPI.
    """
    providers, parts = matrix.packages.providers, module.split(".")
    parents = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
    return next((providers[parent] for parent in parents if parent in providers), None)
