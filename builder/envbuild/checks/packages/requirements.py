"""That the installed packages satisfy each other's requirements, as `pip check` asks."""

from collections.abc import Iterator

from packaging.requirements import Requirement
from packaging.version import InvalidVersion

from envbuild.checks.packages.selection import PackageSelection
from envbuild.checks.packages.verdicts import PackageProblem, Verdicts, judge
from envbuild.frameworks import profiles
from envbuild.model.report import PackageFault


def check(selection: PackageSelection) -> Verdicts:
    """Check what the added packages require, and what any other requires of them."""
    problems = []
    for name in sorted(selection.requires):
        if faults := tuple(_unmet(selection, name)):
            problems.append(PackageProblem(faults, "; ".join(fault.detail for fault in faults)))
    sound = set(selection.packages) - {problem.package for problem in problems}
    summary = Verdicts.total("requirements", len(sound), len(selection.packages), "have all that they require")
    return summary + judge(selection, "requirements", problems)


def _unmet(selection: PackageSelection, name: str) -> Iterator[PackageFault]:
    for requirement in selection.requires[name]:
        if name not in selection.packages and requirement.name not in selection.packages:
            continue
        versions = _installed_versions(selection, requirement.name)
        if any(_satisfies(version, requirement) for version in versions):
            continue
        wanted = f"{requirement.name}{requirement.specifier}"
        state = f"{versions[0]} is installed" if versions else "that is not installed"
        detail = f"it requires {wanted}, and {state}"
        yield PackageFault(name, "requirement", missing=wanted, raised_in=name, about=requirement.name, detail=detail)


def _installed_versions(selection: PackageSelection, name: str) -> list[str]:
    """A framework's other distributions count as itself, as tensorflow-cpu does for tensorflow."""
    names = [name]
    for known in profiles():
        if name in known.distributions:
            names += [*known.distributions, *known.other_builds]
    return [version for one in names for version in selection.inventory.distributions.get(one, ())]


def _satisfies(version: str, requirement: Requirement) -> bool:
    try:
        return not requirement.specifier or requirement.specifier.contains(version, prereleases=True)
    except InvalidVersion:
        return True
