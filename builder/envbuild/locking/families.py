"""Reducing each family of packages that install the same files, such as the OpenCV builds, to one member."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from packaging.version import Version

from envbuild.matrix.packages import Family
from envbuild.model.lock import LockedFile, Replacement


@dataclass(frozen=True)
class Reduced:
    files: list[LockedFile]
    replacements: list[Replacement]
    notes: list[str]
    warnings: list[str]


def same_version_pins(
    family: Family, files: Iterable[LockedFile], kept: Mapping[str, LockedFile]
) -> Iterator[list[str]]:
    """Yield sets of constraints, best first, that would give all the family's members one version.

    One member can then satisfy the requirements on all of them. The version in the earlier lock comes first, and then
    the newest.
    """
    members = _members(family, files)
    versions = {file.version for file in members}
    if not family.same_versions or len(versions) < 2:
        return
    earlier = {kept[file.name].version for file in members if file.name in kept}
    for version in sorted(versions, key=lambda version: (version in earlier, Version(version)), reverse=True):
        yield [f"{file.name}=={version}" for file in members]


def reduce_families(
    files: Collection[LockedFile], families: Iterable[Family], *, of_framework: Collection[str], asked: Collection[str]
) -> Reduced:
    """Keep one member of each family. `of_framework` and `asked` are what the frameworks and the user require."""
    reduced = Reduced(list(files), [], [], [])
    for family in families:
        if len(members := _members(family, files)) < 2:
            continue
        chosen = _best(family, members, of_framework=of_framework, asked=asked)
        for file in (file for file in members if file != chosen):
            reduced.files.remove(file)
            reduced.replacements.append(Replacement(file.name, file.version, chosen.name))
            text = (
                f"{chosen.name} {chosen.version} is installed in place of {file.name} {file.version}, "
                "because the two install the same files."
            )
            if family.same_versions and file.version != chosen.version:
                advice = f"No one version satisfies the requirements on both, so what needs {file.version} may fail."
                reduced.warnings.append(f"{text} {advice} Require the same version of both, or only one of them.")
            else:
                reduced.notes.append(text)
    return reduced


def _members(family: Family, files: Iterable[LockedFile]) -> list[LockedFile]:
    """Return the family's members among the files, in the family's order."""
    by_name = {file.name: file for file in files}
    return [by_name[name] for tier in family.tiers for name in tier if name in by_name]


def _best(
    family: Family, members: Iterable[LockedFile], *, of_framework: Collection[str], asked: Collection[str]
) -> LockedFile:
    def preference(file: LockedFile) -> tuple[object, ...]:
        tier = next(number for number, names in enumerate(family.tiers) if file.name in names)
        version = Version(file.version if family.same_versions else "0")
        return file.name in of_framework, -tier, file.name in asked, version

    return max(members, key=preference)  # of equals, the first
