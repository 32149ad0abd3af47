"""Holding packages to an earlier day than the rest, where metadata sets no upper bound and should have.

A day here is a wish: where it cannot be met it moves forward, and in the end it is dropped.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import date

from packaging.version import Version

from envbuild.errors import ResolutionError
from envbuild.locking import uv
from envbuild.locking.dates import ERA, HALF_YEAR, YEAR, Calendar
from envbuild.locking.names import framework_of
from envbuild.locking.solver import PackageSolver, Solution
from envbuild.model.lock import LockedFile

Days = dict[str, date]

_MOST_ATTEMPTS = 30


class Holder:
    """Holds packages back around those that the user `listed`, and the `fixed` ones: the frameworks and CUDA."""

    def __init__(
        self, solver: PackageSolver, calendar: Calendar, *, era: date, listed: Collection[str], fixed: Collection[str]
    ) -> None:
        self._solver, self._calendar, self._era = solver, calendar, era
        self._listed, self._fixed = listed, fixed

    def hold_companions(self, solution: Solution, last_days: Mapping[str, date], known: Collection[str]) -> Solution:
        """Take packages from no later than their day, if they are `known` ones or do not name a framework."""
        days = self._binding(solution, last_days)
        if not days:
            return solution
        needs = uv.dependencies(solution.pinned, self._solver.indexes)
        silent = [name for name in days if name in known or not any(map(framework_of, needs.get(name, ())))]
        return self._held(solution, {name: days[name] for name in silent})

    def hold_dependencies(self, solution: Solution, volatile: Collection[str]) -> Solution:
        """Take all that a listed package needs from its own time, if it is pinned to an old release or abandoned.

        Another listed package stays of the frameworks' time, unless it is among the `volatile` ones.
        """
        listed = [file for file in solution.files if file.name in self._listed and file.name not in self._fixed]
        old = {file.name: day for file in listed if (day := self._own_time(file))}
        if not old:
            return solution
        needs = uv.dependencies(solution.pinned, self._solver.indexes)
        days: Days = {}
        for holder in sorted(old, key=old.__getitem__):
            for name in self._below(holder, needs):
                days.setdefault(name, old[holder])
        movable = {name: day for name, day in days.items() if name in volatile or name not in self._listed}
        return self._held(solution, self._binding(solution, movable))

    def _own_time(self, file: LockedFile) -> date | None:
        """The last day of an old release's time. It is no earlier than the Python's, on which older code may break."""
        day = self._calendar.day_of(file)
        if not day:
            return None
        is_newest = all(version <= Version(file.version) for version in self._calendar.releases(file.name, self._era))
        if is_newest and self._era - day < YEAR:
            return None
        # A new Python comes out each October (PEP 602). Those before 3.8 came earlier.
        python_day = date(2011 + int(self._solver.indexes.python.partition(".")[2]), 10, 1)
        last_day = max(day, python_day) + ERA
        return last_day if last_day < self._era else None

    def _below(self, holder: str, needs: Mapping[str, Collection[str]]) -> list[str]:
        """All that a package needs, short of what it needs only through a framework."""
        found = [holder]
        for name in found:  # grows as it goes
            found += sorted(set(needs.get(name, ())) - {*found, *self._fixed})
        return found[1:]

    def _binding(self, solution: Solution, days: Mapping[str, date]) -> Days:
        """The days that would change something, each late enough for there to be a wheel."""
        exempt = {*self._fixed, *solution.problem.kept, *solution.problem.undated}
        files = [file for file in solution.files if file.name in days and file.name not in exempt]
        self._calendar.indexes.read_pages(
            [file.name for file in files if file.from_python_index], self._calendar.routes
        )
        binding = {}
        for file in files:
            uploaded = self._calendar.day_of(file)
            first_wheel = uploaded and self._calendar.first_wheel(file.name)
            if not (uploaded and first_wheel):
                continue
            day = days[file.name] if first_wheel <= days[file.name] else first_wheel + ERA
            if day < uploaded:
                binding[file.name] = day
        return binding

    def _held(self, solution: Solution, days: Days) -> Solution:
        problem, versions = solution.problem, solution.versions
        for _ in range(_MOST_ATTEMPTS):
            if not days:
                break
            staying = [f"{name}=={versions[name]}" for name in versions if name in self._listed and name not in days]
            stricter = replace(problem.constrained(staying), earlier=days, preferred=versions)
            try:
                attempt = self._solver.solve(stricter)
            except ResolutionError as refusal:
                too_early = refusal.explanation.words if isinstance(refusal, uv.Unsatisfiable) else frozenset()
            else:
                too_early = self._spoilt(attempt, solution, days)
                if not too_early:
                    return attempt.in_place_of(solution)
            days = self._put_off(days, too_early.intersection(days) or days)
        return solution

    def _spoilt(self, attempt: Solution, solution: Solution, days: Days) -> frozenset[str]:
        """The packages that have become sources or pre-releases, or have gone back much further than was asked."""
        changed = [file for file in attempt.files if file not in solution.files]
        earliest = min(days.values())
        return frozenset(
            file.name
            for file in changed
            if not file.is_wheel
            or Version(file.version).is_prerelease
            or self._calendar.lag(file, days.get(file.name, earliest)) > YEAR
        )

    def _put_off(self, days: Days, names: Collection[str]) -> Days:
        later = {name: days[name] + max(HALF_YEAR, (self._era - days[name]) / 3) for name in names}
        return {name: day for name, day in (days | later).items() if name not in later or day < self._era}
