"""Checks that the installed packages satisfy each other's requirements, as `pip check` does."""

from collections.abc import Iterator

from packaging.requirements import Requirement
from packaging.version import InvalidVersion

from envbuild.checks.packages.problems import PackageProblem, PartialReport, report_problems
from envbuild.checks.packages.selection import PackageSelection
from envbuild.frameworks import profiles
from envbuild.model.report import PackageFault


def check(selection: PackageSelection) -> PartialReport:
    """Check the requirements of the user's packages, and any other package's requirements on them."""
    problems = []
    for name in sorted(selection.requires):
        if faults := tuple(_unmet(selection, name)):
            problems.append(PackageProblem(faults, "; ".join(fault.detail for fault in faults)))
    passed = set(selection.packages) - {problem.package for problem in problems}
    summary = PartialReport.total(
        "requirements", len(passed), len(selection.packages), "have their requirements satisfied"
    )
    return summary + report_problems(selection, "requirements", problems)


def _unmet(selection: PackageSelection, name: str) -> Iterator[PackageFault]:
    for requirement in selection.requires[name]:
        if name not in selection.packages and requirement.name not in selection.packages:
            continue
        versions = _installed_versions(selection, requirement.name)
        if any(_satisfies(version, requirement) for version in versions):
            continue
        wanted = f"{requirement.name}{requirement.specifier}"
        state = f"{versions[0]} is installed" if versions else "that dependency is absent"
        detail = f"the package requires {wanted}, but {state}"
        yield PackageFault(name, "requirement", missing=wanted, raised_in=name, about=requirement.name, detail=detail)


def _installed_versions(selection: PackageSelection, name: str) -> list[str]:
    """Return a package's installed versions, counting a framework's aliases, such as tensorflow-cpu for tensorflow."""
    names = [name]
    for traits in profiles():
        if name in traits.distributions:
            names += [*traits.distributions, *traits.other_builds]
    return [version for alias in names for version in selection.inventory.distributions.get(alias, ())]


def _satisfies(version: str, requirement: Requirement) -> bool:
    try:
        return not requirement.specifier or requirement.specifier.contains(version, prereleases=True)
    except InvalidVersion:
        return True
