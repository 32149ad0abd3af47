"""The input to the solver of Python packages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from envbuild.model.lock import LockedFile
from envbuild.model.lock_spec import SourceRelease

PYPI = "pypi"
"""The name of the default Python index, which is PyPI or the user's mirror of PyPI."""


@dataclass(frozen=True)
class IndexRoutes:
    """Specifies which index supplies which package. An index is a source's name, or a URL that the user gave."""

    exclusive: Mapping[str, str] = field(default_factory=dict)
    """For some package names, the only index that may supply the package."""
    before_pypi: Sequence[str] = ()
    after_pypi: Sequence[str] = ()
    dated: Sequence[str] = ()
    """The user's indexes that report upload times, so that cutoff dates can apply to them."""

    @property
    def order(self) -> list[str]:
        """The indexes in search order. A package comes from the first index that has it."""
        return [*self.before_pypi, PYPI, *self.after_pypi]

    @property
    def private(self) -> list[str]:
        """The URLs of the indexes that the user added."""
        return [index for index in dict.fromkeys([*self.exclusive.values(), *self.order]) if "://" in index]

    def is_undated(self, index: str) -> bool:
        """Return whether an index was added by the user and reports no upload times."""
        return "://" in index and index not in self.dated


@dataclass(frozen=True)
class DirectPackage:
    """A required package that was given as a URL, together with its metadata."""

    file: LockedFile
    release: SourceRelease
    extras: str
    """The requested extras with their brackets, such as `[dev]`, or an empty string."""


@dataclass(frozen=True)
class Problem:
    """The requirements to solve, and the limits and preferences that apply to the solution."""

    requirements: Sequence[str]
    constraints: Sequence[str] = ()
    cutoff: date | None = None
    """Files that were uploaded after this date are ignored."""
    no_cutoff: Sequence[str] = ()
    """The packages that the cutoff date does not apply to."""
    later_cutoffs: Mapping[str, date] = field(default_factory=dict)
    """Cutoff dates for individual packages that allow newer files than `cutoff` does."""
    date_caps: Mapping[str, date] = field(default_factory=dict)
    """Cutoff dates for individual packages that are earlier than `cutoff`. They override `later_cutoffs`."""
    source_releases: Sequence[SourceRelease] = ()
    """The releases that have no wheel but may still be chosen."""
    routes: IndexRoutes = IndexRoutes()
    preferred: Mapping[str, str] = field(default_factory=dict)
    """The version to choose for each of these packages, unless a requirement excludes that version."""
    kept: Mapping[str, LockedFile] = field(default_factory=dict)
    """The files of a previous lock. Their versions are preferred too, for packages that are not in `preferred`."""
    direct: Sequence[DirectPackage] = ()

    def cutoff_for(self, name: str) -> date | None:
        """Return the last upload date that is accepted for a package, or None if there is no limit."""
        if not self.cutoff or name in self.no_cutoff or self.routes.is_undated(self.routes.exclusive.get(name, PYPI)):
            return None
        return self.date_caps.get(name) or max(self.cutoff, self.later_cutoffs.get(name, self.cutoff))

    def with_requirements(self, requirements: Sequence[str]) -> "Problem":
        """Return a copy of the problem with more requirements."""
        return replace(self, requirements=[*self.requirements, *requirements])

    def with_constraints(self, constraints: Sequence[str]) -> "Problem":
        """Return a copy of the problem with more constraints. Duplicates are skipped."""
        new = [text for text in constraints if text not in self.constraints]
        return replace(self, constraints=[*self.constraints, *new]) if new else self

    def with_later_cutoffs(self, cutoffs: Mapping[str, date]) -> "Problem":
        """Return a copy of the problem in which some packages have their own, later cutoff dates."""
        return replace(self, later_cutoffs={**self.later_cutoffs, **cutoffs})
