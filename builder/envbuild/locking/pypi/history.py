"""Looks up when a package's releases were published, and how far a release is behind the newest."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from itertools import takewhile

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from envbuild.locking.pypi.indexes import PythonIndexes, upload_date
from envbuild.locking.pypi.problem import IndexRoutes
from envbuild.locking.sources.pages import IndexFile
from envbuild.model.lock import LockedFile

GRACE_PERIOD = timedelta(days=90)
"""Packages that are published up to this long after a release are assumed to be compatible with that release."""
HALF_YEAR = timedelta(days=182)
YEAR = timedelta(days=365)


@dataclass(frozen=True)
class ReleaseHistory:
    """The release dates of packages. A package on an index without upload times appears to have no releases."""

    indexes: PythonIndexes
    routes: IndexRoutes
    user_specifiers: Mapping[str, SpecifierSet]
    """The versions of each package that the user's requirements and constraints allow."""

    def date_of(self, file: LockedFile) -> date | None:
        """Return the date on which a locked file's release was published, if its index reports one."""
        if not file.from_python_index:
            return None
        return upload_date(self.indexes.releases_of(file.name, self.routes).get(Version(file.version), ()))

    def releases(self, name: str, until: date) -> dict[Version, date]:
        """Return a package's releases up to a date, except pre-releases, yanked ones and those for a newer Python."""
        listed = self.indexes.releases_of(name, self.routes).items()
        return {version: day for version, files in listed if (day := self._date_if_eligible(version, files, until))}

    def allowed_releases(self, name: str, until: date) -> dict[Version, date]:
        """Return a package's releases up to a date that the user's requirements and constraints allow."""
        specifier = self.user_specifiers.get(name, SpecifierSet())
        return {version: day for version, day in self.releases(name, until).items() if version in specifier}

    def lag(self, file: LockedFile, until: date) -> timedelta:
        """Return how much older a file's release is than the package's newest allowed release up to a date."""
        if not (released := self.date_of(file)):
            return timedelta()
        releases = self.indexes.releases_of(file.name, self.routes)
        specifier = self.user_specifiers.get(file.name, SpecifierSet())
        for version in takewhile(Version(file.version).__lt__, sorted(releases, reverse=True)):
            if (newest := self._date_if_eligible(version, releases[version], until)) and version in specifier:
                return newest - released
        return timedelta()

    def first_wheel_date(self, name: str) -> date | None:
        """Return the first date on which an allowed release of a package had a wheel for this Python."""
        listed = self.indexes.releases_of(name, self.routes)
        files = [file for version in self.allowed_releases(name, date.max) for file in listed[version]]
        return upload_date(file for file in files if self.indexes.rank(file.filename) is not None)

    def _date_if_eligible(self, version: Version, files: list[IndexFile], until: date) -> date | None:
        released = None if version.is_prerelease else upload_date(filter(self._is_installable, files))
        return released if released and released <= until else None

    def _is_installable(self, file: IndexFile) -> bool:
        python = self.indexes.markers["python_full_version"]
        return not file.is_yanked and _supports_python(file.requires_python or "", python)


@cache
def _supports_python(requires_python: str, python: str) -> bool:
    """Return whether a Python version satisfies a Requires-Python value. Upper bounds are ignored, as uv does."""
    try:
        return all(bound.contains(python) for bound in SpecifierSet(requires_python) if bound.operator in (">", ">="))
    except InvalidSpecifier:
        return True
