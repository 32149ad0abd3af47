"""When releases came out, and how far one is behind the newest."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from itertools import takewhile

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from envbuild.locking.indexes import PythonIndexes, upload_day
from envbuild.locking.problem import Routes
from envbuild.locking.sources.pages import IndexFile
from envbuild.model.lock import LockedFile

ERA = timedelta(days=90)
"""How long after a release others still count as its contemporaries."""
HALF_YEAR = timedelta(days=182)
YEAR = timedelta(days=365)


@dataclass(frozen=True)
class Calendar:
    """The releases that the user's requirements admit, by day. An index that gives no upload times has none."""

    indexes: PythonIndexes
    routes: Routes
    wanted: Mapping[str, SpecifierSet]
    """What the user's requirements and constraints say of each package."""

    def day_of(self, file: LockedFile) -> date | None:
        if not file.from_python_index:
            return None
        return upload_day(self.indexes.releases_of(file.name, self.routes).get(Version(file.version), ()))

    def releases(self, name: str, until: date) -> dict[Version, date]:
        """The final releases up to a day, less those that are yanked or have dropped this Python."""
        listed = self.indexes.releases_of(name, self.routes).items()
        return {version: day for version, files in listed if (day := self._final_day(version, files, until))}

    def _final_day(self, version: Version, files: list[IndexFile], until: date) -> date | None:
        day = None if version.is_prerelease else upload_day(filter(self._is_offered, files))
        return day if day and day <= until else None

    def admitted(self, name: str, until: date) -> dict[Version, date]:
        wanted = self.wanted.get(name, SpecifierSet())
        return {version: day for version, day in self.releases(name, until).items() if version in wanted}

    def lag(self, file: LockedFile, until: date) -> timedelta:
        """How much older it is than the newest release that was admitted on that day."""
        if not (day := self.day_of(file)):
            return timedelta()
        releases, wanted = self.indexes.releases_of(file.name, self.routes), self.wanted.get(file.name, SpecifierSet())
        for version in takewhile(Version(file.version).__lt__, sorted(releases, reverse=True)):
            if (newest := self._final_day(version, releases[version], until)) and version in wanted:
                return newest - day
        return timedelta()

    def first_wheel(self, name: str) -> date | None:
        """The day from which an admitted release has had a wheel for this Python."""
        listed = self.indexes.releases_of(name, self.routes)
        files = [file for version in self.admitted(name, date.max) for file in listed[version]]
        return upload_day(file for file in files if self.indexes.rank(file.filename) is not None)

    def _is_offered(self, file: IndexFile) -> bool:
        return not file.is_yanked and _admits(file.requires_python or "", self.indexes.markers["python_full_version"])


@cache
def _admits(requires_python: str, python: str) -> bool:
    """As uv does, it passes over upper bounds."""
    try:
        return all(bound.contains(python) for bound in SpecifierSet(requires_python) if bound.operator in (">", ">="))
    except InvalidSpecifier:
        return True
