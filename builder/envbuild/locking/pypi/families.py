"""Keeps one package from each family. A family's members install the same files, as the builds of OpenCV do."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from packaging.version import Version

from envbuild.matrix.packages import Family
from envbuild.model.lock import LockedFile, Replacement


@dataclass(frozen=True)
class FamilyReduction:
    """The files that remain after each family is reduced to one member, and the messages for the user."""

    files: list[LockedFile]
    replacements: list[Replacement]
    notes: list[str]
    warnings: list[str]


class _MemberRank(NamedTuple):
    """The criteria for choosing a family's member, in order of importance. The highest rank wins."""

    is_needed_by_framework: bool
    features: int
    is_requested: bool
    version: Version


def same_version_pins(
    family: Family, files: Iterable[LockedFile], kept: Mapping[str, LockedFile]
) -> Iterator[list[str]]:
    """Yield sets of constraints, best first, that would give all of a family's members the same version.

    One member can then satisfy the requirements on all the members. The version in the previous lock is tried first,
    and then the newest version.
    """
    members = _members(family, files)
    versions = {file.version for file in members}
    if not family.same_versions or len(versions) < 2:
        return
    previous = {kept[file.name].version for file in members if file.name in kept}
    for version in sorted(versions, key=lambda version: (version in previous, Version(version)), reverse=True):
        yield [f"{file.name}=={version}" for file in members]


def reduce_families(
    files: Collection[LockedFile],
    families: Iterable[Family],
    *,
    framework_packages: Collection[str],
    requested: Collection[str],
) -> FamilyReduction:
    """Keep one member of each family. A member that a framework needs wins, and then the member with most features."""

    def rank(family: Family, file: LockedFile) -> _MemberRank:
        tier = next(number for number, names in enumerate(family.tiers) if file.name in names)
        version = Version(file.version if family.same_versions else "0")
        return _MemberRank(file.name in framework_packages, -tier, file.name in requested, version)

    reduction = FamilyReduction(list(files), [], [], [])
    for family in families:
        if len(members := _members(family, files)) < 2:
            continue
        ranks = {file: rank(family, file) for file in members}
        chosen = max(members, key=ranks.__getitem__)  # a tie goes to the first in the family's order
        for file in (file for file in members if file != chosen):
            reduction.files.remove(file)
            reduction.replacements.append(Replacement(file.name, file.version, chosen.name))
            message = (
                f"{chosen.name} {chosen.version} is installed in place of {file.name} {file.version}, "
                "because the two install the same files."
            )
            if family.same_versions and file.version != chosen.version:
                reduction.warnings.append(
                    f"{message} No one version satisfies the requirements on both, so code that needs {file.version} "
                    "may fail. Require the same version of both, or require only one of them."
                )
            else:
                reduction.notes.append(message)
    return reduction


def _members(family: Family, files: Iterable[LockedFile]) -> list[LockedFile]:
    """Return the files that belong to a family, in the family's order of preference."""
    by_name = {file.name: file for file in files}
    return [by_name[name] for tier in family.tiers for name in tier if name in by_name]
