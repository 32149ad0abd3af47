"""When releases came out, and how far one is behind the newest."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version
from pypi_simple import DistributionPackage

from builder.lock.indexes import PythonIndexes, upload_day
from builder.lock.problem import Routes
from builder.model.lock import LockedFile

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
        found = {}
        for version, files in self.indexes.releases_of(name, self.routes).items():
            day = upload_day(filter(self._is_offered, files))
            if day and day <= until and not version.is_prerelease:
                found[version] = day
        return found

    def admitted(self, name: str, until: date) -> dict[Version, date]:
        wanted = self.wanted.get(name, SpecifierSet())
        return {version: day for version, day in self.releases(name, until).items() if version in wanted}

    def lag(self, file: LockedFile, until: date) -> timedelta:
        """How much older it is than the newest release that was admitted on that day."""
        admitted, day = self.admitted(file.name, until), self.day_of(file)
        if not (admitted and day) or max(admitted) <= Version(file.version):
            return timedelta()
        return admitted[max(admitted)] - day

    def first_wheel(self, name: str) -> date | None:
        """The day from which an admitted release has had a wheel for this Python."""
        listed = self.indexes.releases_of(name, self.routes)
        files = [file for version in self.admitted(name, date.max) for file in listed[version]]
        return upload_day(file for file in files if self.indexes.rank(file.filename) is not None)

    def _is_offered(self, file: DistributionPackage) -> bool:
        try:
            # uv, too, passes over upper bounds.
            floors = [bound for bound in SpecifierSet(file.requires_python or "") if bound.operator in (">", ">=")]
        except InvalidSpecifier:
            floors = []
        python = self.indexes.markers["python_full_version"]
        return not file.is_yanked and all(bound.contains(python) for bound in floors)
