"""Following Debian's dependencies, among today's packages and those of an earlier lock."""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from debian.debian_support import Version

from envbuild.errors import UnknownVersion
from envbuild.locking.apt_index import Index, Stanza
from envbuild.model.platform import LINUX_AMD64

_RELATION = re.compile(r"([a-z0-9][a-z0-9+.-]*)(?::\w+)?\s*(?:\((<<|<=|=|>=|>>)\s*([^)\s]+)\))?")
_COMPARISONS = {"<<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">>": operator.gt}
_VERSION = re.compile(r"(\d+:)?\d[A-Za-z0-9.+~-]*")


@dataclass(frozen=True)
class Relation:
    """`libc6 (>= 2.36)`, or a bare name."""

    name: str
    comparison: str = ""
    version: str = ""

    def admits(self, version: str) -> bool:
        return not self.comparison or bool(_COMPARISONS[self.comparison](Version(version), Version(self.version)))


class AptSelection:
    """A version for each package: the kept one for as long as the others can live with it, and else the newest.

    The newest packages of a stable release and its security archive agree with each other. The index no longer
    describes a kept package that has been updated, so it is taken to depend on what its update depends on.
    """

    def __init__(self, index: Index, kept: Mapping[str, str]) -> None:
        self._index = index
        self._kept = {name: version for name, version in kept.items() if _VERSION.fullmatch(version)}
        self._moved: set[str] = set()

    def version(self, name: str) -> str:
        return self._kept.get(name) or self._fields(name)["Version"]

    def groups(self, wanted: Sequence[Sequence[str]]) -> list[list[str]]:
        """For each list of names, what it takes to install them after the lists before it."""
        while True:
            groups: list[list[str]] = []
            installed: list[str] = []
            for names in wanted:
                closure = self._closure([*sorted(installed), *names]) if names else installed
                groups.append([name for name in closure if name not in installed])
                installed = [*installed, *groups[-1]]
            incompatibilities = self._misfits(installed)
            if not incompatibilities:
                return groups
            self._moved |= incompatibilities
            self._kept = {name: version for name, version in self._kept.items() if name not in incompatibilities}

    def _closure(self, names: Sequence[str]) -> list[str]:
        chosen: list[str] = []
        provided: set[str] = set()
        needs = [[name] for name in names]
        for number, options in enumerate(needs):  # grows as it goes
            if number >= len(names) and provided.intersection(options):
                continue
            name = self._choose(options)
            if name in chosen:
                continue
            chosen.append(name)
            provided |= {name, *(relations[0].name for relations in self._relations(name, "Provides"))}
            for relations in self._relations(name, "Pre-Depends", "Depends"):
                needs.append([relation.name for relation in relations])
        return chosen

    def _misfits(self, installed: Sequence[str]) -> set[str]:
        """The kept packages that must give way to their updates."""
        outdated = {name for name in installed if self._is_outdated(name)}
        if not outdated:
            return set()
        incompatibilities = set()
        for name in installed:
            needs = self._relations(name, "Pre-Depends", "Depends")
            if name in outdated:
                # Packages of one source pin each other, so they move together.
                pinned = {options[0].name for options in needs if options[0].comparison == "="}
                if pinned & self._moved:
                    incompatibilities.add(name)
                continue
            for options in needs:
                present = [option for option in options if option.name in installed]
                if not any(option.admits(self.version(option.name)) for option in present):
                    incompatibilities |= {option.name for option in present} & outdated
            for broken, *_ in self._relations(name, "Breaks", "Conflicts"):
                if broken.name in outdated and broken.comparison and broken.admits(self.version(broken.name)):
                    incompatibilities.add(broken.name)
        return incompatibilities

    def _is_outdated(self, name: str) -> bool:
        return name in self._kept and name in self._index and self._kept[name] != self._fields(name)["Version"]

    def _choose(self, options: Sequence[str]) -> str:
        for name in options:
            if name in self._index or name in self._kept:
                return name
        for name, stanzas in self._index.items():
            if options[0] in stanzas[0].text:
                provided = [relations[0].name for relations in self._relations(name, "Provides")]
                if options[0] in provided:
                    return name
        near = get_close_matches(options[0], self._index, 1, 0.8)
        step = f"Did you mean {near[0]}?" if near else "Check the name."
        raise UnknownVersion(f"Debian {LINUX_AMD64.debian_release} has no package {options[0]} in `main`. {step}")

    def _fields(self, name: str) -> dict[str, str]:
        return newest(self._index[name]).fields if name in self._index else {}

    def _relations(self, name: str, *fields: str) -> list[list[Relation]]:
        """`a (>= 1), b | c:any` gives two lists, of one relation and of two."""
        stated = self._fields(name)
        needs = [need for field in fields for need in stated.get(field, "").split(",") if need.strip()]
        return [[Relation(*found) for found in _RELATION.findall(need)] for need in needs]


def newest(stanzas: Iterable[Stanza]) -> Stanza:
    return max(stanzas, key=lambda stanza: Version(stanza.fields["Version"]))
