"""What the solver of Python packages is asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from envbuild.model.lock import LockedFile
from envbuild.model.lock_spec import SourceRelease

USUAL = "pypi"
"""The source that is PyPI, or the user's mirror of it."""


@dataclass(frozen=True)
class Routes:
    """Which index supplies which package. An index is a source's name, or an address of the user's."""

    only: Mapping[str, str] = field(default_factory=dict)
    """The index that alone may supply a package."""
    first: Sequence[str] = ()
    further: Sequence[str] = ()
    dated: Sequence[str] = ()
    """Those of the user's indexes that give upload times, so that dates apply to them."""

    @property
    def order(self) -> list[str]:
        """Of these, the first that has a package supplies it."""
        return [*self.first, USUAL, *self.further]

    @property
    def private(self) -> list[str]:
        """The user's own indexes."""
        return [index for index in dict.fromkeys([*self.only.values(), *self.order]) if "://" in index]

    def is_undated(self, index: str) -> bool:
        """Whether it is an index of the user's that gives no upload times."""
        return "://" in index and index not in self.dated


@dataclass(frozen=True)
class Direct:
    """A required release that was given by address."""

    file: LockedFile
    release: SourceRelease
    extras: str
    """With its brackets, or empty."""


@dataclass(frozen=True)
class Problem:
    requirements: Sequence[str]
    constraints: Sequence[str] = ()
    as_of: date | None = None
    undated: Sequence[str] = ()
    later: Mapping[str, date] = field(default_factory=dict)
    """Packages whose files count up to a later day than `as_of`."""
    earlier: Mapping[str, date] = field(default_factory=dict)
    """Packages whose files count only up to an earlier day."""
    source_releases: Sequence[SourceRelease] = ()
    """The releases with no wheel that may be chosen."""
    routes: Routes = Routes()
    preferred: Mapping[str, str] = field(default_factory=dict)
    """Versions that hold unless a requirement rules them out."""
    kept: Mapping[str, LockedFile] = field(default_factory=dict)
    """The files of an earlier lock. Their versions are preferred too, where `preferred` names no other."""
    direct: Sequence[Direct] = ()

    def last_day(self, name: str) -> date | None:
        """The last day on which an upload of a package counts, if there is one."""
        if not self.as_of or name in self.undated or self.routes.is_undated(self.routes.only.get(name, USUAL)):
            return None
        return self.earlier.get(name) or max(self.as_of, self.later.get(name, self.as_of))

    def requiring(self, requirements: Sequence[str]) -> "Problem":
        return replace(self, requirements=[*self.requirements, *requirements])

    def constrained(self, constraints: Sequence[str]) -> "Problem":
        """The problem with those of these constraints that it lacks."""
        new = [text for text in constraints if text not in self.constraints]
        return replace(self, constraints=[*self.constraints, *new]) if new else self
