"""Applying to a problem the repairs that an image was found to need."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from envbuild.errors import Conflict
from envbuild.locking.dates import Calendar
from envbuild.locking.names import parse
from envbuild.locking.problem import Problem
from envbuild.matrix import Matrix
from envbuild.model.lock import Repair


def repaired(problem: Problem, repairs: Sequence[Repair], calendar: Calendar) -> Problem:
    for repair in repairs:
        if repair.kind == "package":
            problem = _reaching(problem, repair.value, calendar).requiring([repair.value])
        elif repair.kind == "bound":
            problem = _reaching(problem, repair.value, calendar).constrained([repair.value])
        elif repair.kind == "date":
            name, day = repair.value.split()
            releases = calendar.releases(parse(name).name, date.fromisoformat(day))
            if not releases:
                raise Conflict(f"{name} has no release from {day} or before. Choose a later day.")
            problem = problem.constrained([f"{name}<={max(releases)}"])
    return problem


def is_trusted(repair: Repair, matrix: Matrix) -> bool:
    """Whether a repair may be taken from an earlier lock, which may be a stranger's: it brings no unknown package."""
    known = {repair.package, *(parse(text).name for text in matrix.packages.providers.values())}
    return repair.kind != "package" or parse(repair.value).name in known


def _reaching(problem: Problem, text: str, calendar: Calendar) -> Problem:
    """The problem in which a package's date is late enough for some release to satisfy this requirement."""
    requirement = parse(text)
    releases = calendar.releases(requirement.name, date.max)
    first = min((releases[version] for version in requirement.specifier.filter(releases)), default=None)
    return replace(problem, later={**problem.later, requirement.name: first}) if first else problem
