"""Resolves the dependencies of Debian packages, keeping the versions of a previous lock where possible."""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from debian.debian_support import Version

from envbuild.errors import UnknownVersion
from envbuild.locking.debian.index import AptIndex, Stanza
from envbuild.model.platform import Platform

_RELATION = re.compile(r"([a-z0-9][a-z0-9+.-]*)(?::\w+)?\s*(?:\((<<|<=|=|>=|>>)\s*([^)\s]+)\))?")
_COMPARISONS = {"<<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">>": operator.gt}
_VERSION = re.compile(r"(\d+:)?\d[A-Za-z0-9.+~-]*")


@dataclass(frozen=True)
class Relation:
    """A reference to another Debian package with an optional version bound, such as `libc6 (>= 2.36)`."""

    name: str
    comparison: str = ""
    version: str = ""

    def matches(self, version: str) -> bool:
        return not self.comparison or bool(_COMPARISONS[self.comparison](Version(version), Version(self.version)))


class AptSolver:
    """Chooses a version for each Debian package: its `kept` version unless that conflicts, and otherwise the newest.

    No search is needed, because the newest packages of a stable release and its security archive are compatible. The
    index no longer describes a kept version that has been superseded, so the newer version's dependencies are used.
    """

    def __init__(self, index: AptIndex, kept: Mapping[str, str], platform: Platform) -> None:
        self._index, self._debian_release = index, platform.debian_release
        self._kept = {name: version for name, version in kept.items() if _VERSION.fullmatch(version)}
        self._upgraded: set[str] = set()

    def solve(self, wanted: Sequence[Sequence[str]]) -> list[list[str]]:
        """Expand each list of package names with its dependencies, leaving out whatever earlier lists install."""
        while True:
            groups: list[list[str]] = []
            installed: list[str] = []
            for names in wanted:
                closure = self._with_dependencies([*sorted(installed), *names]) if names else installed
                groups.append([name for name in closure if name not in installed])
                installed = [*installed, *groups[-1]]
            upgrades = self._required_upgrades(installed)
            if not upgrades:
                return groups
            self._upgraded |= upgrades
            self._kept = {name: version for name, version in self._kept.items() if name not in upgrades}

    def version(self, name: str) -> str:
        """Return the version that is chosen for a package."""
        return self._kept.get(name) or self._fields(name)["Version"]

    def _with_dependencies(self, names: Sequence[str]) -> list[str]:
        chosen: list[str] = []
        provided: set[str] = set()
        queue = [[name] for name in names]
        for position, alternatives in enumerate(queue):  # the queue grows during the loop
            if position >= len(names) and provided.intersection(alternatives):
                continue
            name = self._choose(alternatives)
            if name in chosen:
                continue
            chosen.append(name)
            provided |= {name, *self._provides(name)}
            for relations in self._relations(name, "Pre-Depends", "Depends"):
                queue.append([relation.name for relation in relations])
        return chosen

    def _required_upgrades(self, installed: Sequence[str]) -> set[str]:
        """Return the packages whose kept versions conflict with other installed packages."""
        outdated = {name for name in installed if self._is_outdated(name)}
        if not outdated:
            return set()
        upgrades = set()
        for name in installed:
            dependencies = self._relations(name, "Pre-Depends", "Depends")
            if name in outdated:
                # Packages that are built from one source pin each other's versions, so they are upgraded together.
                pinned = {alternatives[0].name for alternatives in dependencies if alternatives[0].comparison == "="}
                if pinned & self._upgraded:
                    upgrades.add(name)
                continue
            for alternatives in dependencies:
                present = [relation for relation in alternatives if relation.name in installed]
                if not any(relation.matches(self.version(relation.name)) for relation in present):
                    upgrades |= {relation.name for relation in present} & outdated
            for broken, *_ in self._relations(name, "Breaks", "Conflicts"):
                if broken.name in outdated and broken.comparison and broken.matches(self.version(broken.name)):
                    upgrades.add(broken.name)
        return upgrades

    def _is_outdated(self, name: str) -> bool:
        return name in self._kept and name in self._index and self._kept[name] != self._fields(name)["Version"]

    def _choose(self, alternatives: Sequence[str]) -> str:
        """Return the first alternative that is a real package, or else a package that provides the first one."""
        for name in alternatives:
            if name in self._index or name in self._kept:
                return name
        wanted = alternatives[0]
        for name, stanzas in self._index.items():
            if wanted in stanzas[0].text and wanted in self._provides(name):
                return name
        similar = get_close_matches(wanted, self._index, 1, 0.8)
        advice = f"Did you mean {similar[0]}?" if similar else "Check the name."
        raise UnknownVersion(f"Debian {self._debian_release} has no package {wanted} in its `main` area. {advice}")

    def _fields(self, name: str) -> dict[str, str]:
        return newest(self._index[name]).fields if name in self._index else {}

    def _provides(self, name: str) -> list[str]:
        return [relations[0].name for relations in self._relations(name, "Provides")]

    def _relations(self, name: str, *fields: str) -> list[list[Relation]]:
        """Parse a package's dependency fields into lists of alternatives: `a, b | c` gives `[[a], [b, c]]`."""
        values = self._fields(name)
        clauses = [clause for field in fields for clause in values.get(field, "").split(",") if clause.strip()]
        return [[Relation(*groups) for groups in _RELATION.findall(clause)] for clause in clauses]


def newest(stanzas: Iterable[Stanza]) -> Stanza:
    """Return the index entry with the highest Debian version."""
    return max(stanzas, key=lambda stanza: Version(stanza.fields["Version"]))
