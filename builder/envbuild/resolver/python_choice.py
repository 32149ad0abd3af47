"""The choice of a Python version. Every preference between versions of Python is stated in this module.

Among the versions that the options, the dependency files and the frameworks allow, `rank_pythons` prefers, in order:

1. the version in the existing lock, so that locking again changes as little as possible;
2. the versions for which the fewest of the user's pinned packages lack a wheel;
3. the versions on which the frameworks' compilers, such as torch.compile, run;
4. the newest.

Two things are known only later. Once the frameworks are chosen, a project with dependency files steps back from a
Python that was less than a year old when they were released. If locking then fails, it tries `fallback_pythons`.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from envbuild.errors import NoWheelForPython, ResolutionError
from envbuild.matrix import Matrix
from envbuild.matrix.versions import numbers
from envbuild.model.plan import Plan
from envbuild.model.platform import Platform
from envbuild.resolver.candidates import Candidate, release_date, shared_pythons

if TYPE_CHECKING:
    from envbuild.project.readers.findings import Dependency


class _Rank(NamedTuple):
    """The criteria for one version of Python, the most important first. The lowest rank is the best."""

    differs_from_kept: bool
    pins_without_wheels: int
    lacks_compiler: bool
    age: int


def rank_pythons(
    pythons: Sequence[str],
    *,
    kept: str | None = None,
    pins_without_wheels: Mapping[str, int] | None = None,
    without_compiler: Collection[str] = (),
) -> list[str]:
    """Sort versions of Python, which are given oldest first, from the most to the least preferred."""
    counts = pins_without_wheels or {}
    ranks = {
        python: _Rank(python != kept, counts.get(python, 0), python in without_compiler, age)
        for age, python in enumerate(reversed(pythons))
    }
    return sorted(ranks, key=ranks.__getitem__)


def default_python(releases: Sequence[Candidate]) -> str:
    """Return the best Python for these framework releases when the user's packages are not considered."""
    pythons = shared_pythons(releases)
    without_compiler = {python for release in releases for python in pythons if not release.compiles_on(python)}
    return rank_pythons(pythons, without_compiler=without_compiler)[0]


def plan_on_best_python(
    plan_on: Callable[[str | None], Plan],
    allowed: Sequence[str],
    entries: "Sequence[Dependency]",
    matrix: Matrix,
    *,
    kept: str | None,
    has_files: bool,
    platform: Platform,
) -> Plan:
    """Return the plan for the best of the `allowed` Pythons that works with the user's dependency `entries`.

    `plan_on` plans for one Python, or for the frameworks' default Python if it is given None. Each version needs a
    plan of its own, because environment markers can make the entries ask for different frameworks.
    """
    from envbuild.project.readers.pythons import without_wheels  # a request with no packages does not load the readers

    if len(allowed) == 1:
        return plan_on(allowed[0])

    counts = {python: len(without_wheels(entries, python, platform)) for python in allowed}
    without_compiler = []
    try:
        default = plan_on(None).environment.python
        without_compiler = [python for python in allowed if numbers(python) > numbers(default)]
    except ResolutionError:
        if not any(entry.marker for entry in entries):
            raise  # every Python would fail in the same way

    ranked = rank_pythons(allowed, kept=kept, pins_without_wheels=counts, without_compiler=without_compiler)
    plan = _first_that_works(plan_on, ranked)
    best = plan.environment.python
    if best != kept and has_files and plan.request.user_packages.packages:
        for python in _more_mature_pythons(plan, matrix):
            if counts.get(python) == counts[best]:
                with suppress(ResolutionError):
                    if (other := plan_on(python)).environment.has_stack_of(plan.environment):
                        return other
    return plan


def fallback_pythons(chosen: str, matrix: Matrix) -> list[str]:
    """Return the Pythons to try if the packages cannot be locked for `chosen`: older, then newer, nearest first."""
    index = matrix.pythons.index(chosen)
    return [*reversed(matrix.pythons[:index]), *matrix.pythons[index + 1 :]]


def _first_that_works(plan_on: Callable[[str], Plan], pythons: Iterable[str]) -> Plan:
    errors = []
    for python in pythons:
        try:
            return plan_on(python)
        except ResolutionError as error:
            errors.append(error)
    # The user did not ask for any one of these versions, so another error explains more than a missing wheel.
    raise next((error for error in errors if not isinstance(error, NoWheelForPython)), errors[0])


def _more_mature_pythons(plan: Plan, matrix: Matrix) -> list[str]:
    """Return the Pythons to prefer to the plan's, starting with the newest that was a year old at the release date.

    The release date is that of the plan's newest framework. Compiled packages take about a year to publish wheels for
    a new Python. The list is empty if the plan's Python was already that old.
    """
    from envbuild.project.readers.pythons import is_year_old

    released = max(release_date(matrix, framework.name, framework.version) for framework in plan.environment.frameworks)
    pythons = matrix.pythons
    start = max((index for index, python in enumerate(pythons) if is_year_old(python, released)), default=0)
    return pythons[start : pythons.index(plan.environment.python)]
