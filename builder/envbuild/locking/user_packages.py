"""Choosing the user's own packages around a framework, which they may not replace."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from envbuild.errors import ResolutionError
from envbuild.locking.catching_up import caught_up
from envbuild.locking.dates import ERA, YEAR, Calendar
from envbuild.locking.direct import address_in
from envbuild.locking.facts import Facts
from envbuild.locking.families import same_version_pins
from envbuild.locking.holding import Holder
from envbuild.locking.indexes import upload_day
from envbuild.locking.keeping import with_fewest_moves
from envbuild.locking.names import is_held, parse, twins_of, usual_name
from envbuild.locking.previous import Previous
from envbuild.locking.problem import Direct, Problem
from envbuild.locking.repairs import repaired
from envbuild.locking.routing import routes_for
from envbuild.locking.rules import RuledSolver
from envbuild.locking.solver import PackageSolver, Solution
from envbuild.locking.uv import Unsatisfiable
from envbuild.model.lock import LockedFile, Repair, name_in
from envbuild.model.lock_spec import UserPackages


@dataclass(frozen=True)
class Added:
    files: list[LockedFile]
    """All Python packages, the framework's included: the user's may have changed some of those."""
    stale: list[LockedFile]
    """Those that the user listed, and that could only be had in a release over a year older than their newest."""
    notes: list[str]


class Chooser:
    """Adds packages to `framework`, the frameworks' own solution. Its versions stay unless they need others."""

    def __init__(
        self,
        extras: UserPackages,
        framework: Solution,
        solver: PackageSolver,
        *,
        facts: Facts,
        previous: Previous,
        direct: Mapping[str, Direct],
    ) -> None:
        """`direct` has the release for each of the user's requirements that is an address."""
        self.solver, self.facts, self._direct = solver, facts, direct
        self._framework = framework.versions
        held = {name: version for name, version in self._framework.items() if is_held(name, facts.environment)}
        # A package that asks for `tensorflow` is served by tensorflow-cpu too, so the twin is resolved alike.
        self._twins = {twin: name for name in held for twin in twins_of(name)}
        self._pins = held | {twin: facts.twin_version(twin, held[name]) for twin, name in self._twins.items()}
        self._own = {*self._framework, *self._twins}

        listed = {parse(text).name for text in extras.packages if not address_in(text)}
        usual = self._framework.keys() - listed
        problem = framework.problem
        self.problem = replace(
            problem.constrained([f"{name}=={version}" for name, version in self._pins.items()]),
            preferred={name: version for name, version in self._framework.items() if name not in previous.packages},
            kept=previous.packages,
            routes=routes_for(
                extras, problem.routes, solver, held=self._pins, usual=usual, listed=listed, previous=previous
            ),
        )

    def choose(self, packages: Sequence[str], constraints: Sequence[str], repairs: Sequence[Repair] = ()) -> Added:
        """The best files for these of the user's requirements, with one version for each family if that can be had."""
        added = self._choose(packages, constraints, repairs)
        for family in self.facts.matrix.packages.families:
            attempts = []
            for pins in same_version_pins(family, added.files, self.problem.kept):
                with suppress(ResolutionError):
                    attempt = self._choose(packages, [*constraints, *pins], repairs)
                    moved = {file.name for file in added.files if file not in attempt.files} - set(map(name_in, pins))
                    attempts.append((len(moved), pins, attempt))
                    if not moved:
                        break
            if attempts:  # take the first of those that move the fewest other packages
                _, pins, added = min(attempts, key=lambda attempt: attempt[0])
                constraints = [*constraints, *pins]
        return added

    def _choose(self, packages: Sequence[str], constraints: Sequence[str], repairs: Sequence[Repair]) -> Added:
        solution, solver, calendar = self.solve(packages, constraints, repairs)
        listed = {requirement.name for requirement in self._requirements(packages).values()}
        era, notes = self.problem.as_of, []
        stale: list[LockedFile] = []
        if era:
            if solution.problem.as_of != era:
                newer = ", ".join(self._newer_than_era(packages))
                notes.append(f"{newer}: newer than {era}, so what it needs may be newer too.")
            solution = caught_up(solution, solver, calendar, era=era, listed=listed, own=self._own)
            fresh = [file for file in solution.files if file.name in listed - self._own - self.problem.kept.keys()]
            stale = [file for file in fresh if calendar.lag(file, era) > YEAR]

            holder = Holder(solver, calendar, era=era, listed=listed, fixed=self._pins)
            last_days = self.facts.last_days(solution.versions.keys() - self._own)
            solution = holder.hold_companions(solution, last_days, self.facts.companions)
            solution = holder.hold_dependencies(solution, [change.name for change in self.facts.matrix.packages.breaks])
        files = with_fewest_moves(solution.problem, solution.files, solver)
        return Added(self._without_twins(files), stale, notes)

    def solve(
        self, packages: Sequence[str], constraints: Sequence[str], repairs: Sequence[Repair] = ()
    ) -> tuple[Solution, PackageSolver, Calendar]:
        """Any solution that breaks no rule, and the means to look for a better one."""
        calendar = self.calendar([*packages, *constraints])
        solver = RuledSolver(self.solver, self.facts, calendar, self._own)
        direct = [self._direct[text] for text in packages if text in self._direct]
        problem = repaired(replace(self.problem.constrained(constraints), direct=direct), repairs, calendar)
        wanted = list(self._requirements(packages))
        if newer := self._newer_than_era(packages):
            # The rest keep their era, and what the newer pins need comes from theirs.
            rest = self._solved(problem.requiring([text for text in wanted if text not in newer]), constraints, solver)
            preferred = {name: version for name, version in rest.versions.items() if name not in problem.kept}
            problem = replace(problem, as_of=max(newer.values()) + ERA, preferred=preferred)
        return self._solved(problem.requiring(wanted), constraints, solver), solver, calendar

    def _solved(self, problem: Problem, constraints: Sequence[str], solver: PackageSolver) -> Solution:
        """Solve, admitting each release that a constraint asks for and the date hides.

        Another tool's lock has hundreds, so only those are looked up that a failure names.
        """
        while True:
            try:
                return solver.solve(problem, find_sources=True)
            except Unsatisfiable as failure:
                named = [text for text in constraints if name_in(text) in failure.explanation.words]
                days = {parse(text).name: day for text, day in self._newer_than_era(named).items()}
                hidden = {name: day for name, day in days.items() if day > problem.later.get(name, date.min)}
                if not hidden:
                    raise
                problem = replace(problem, later={**problem.later, **hidden})

    def calendar(self, texts: Sequence[str]) -> Calendar:
        wanted: dict[str, SpecifierSet] = {}
        for requirement in self._requirements(texts).values():
            wanted[requirement.name] = wanted.get(requirement.name, SpecifierSet()) & requirement.specifier
        return Calendar(self.solver.indexes, self.problem.routes, wanted)

    def _requirements(self, texts: Sequence[str]) -> dict[str, Requirement]:
        """Those that name a package on an index, and apply to this Python."""
        parsed = {text: parse(text) for text in texts if not address_in(text)}
        markers = {**self.solver.indexes.markers, "extra": ""}
        return {text: need for text, need in parsed.items() if not need.marker or need.marker.evaluate(markers)}

    def _newer_than_era(self, packages: Sequence[str]) -> dict[str, date]:
        """The requirements that nothing of the frameworks' time satisfies, each with the day of its first release."""
        indexes, routes, era = self.solver.indexes, self.problem.routes, self.problem.as_of
        wanted = self._requirements(packages)
        indexes.read_pages([requirement.name for requirement in wanted.values()], routes)
        newer = {}
        for text, requirement in wanted.items():
            index = indexes.source_of(requirement.name, routes)
            releases = {} if routes.is_undated(index) else indexes.releases(index, requirement.name)
            first = upload_day(file for version in requirement.specifier.filter(releases) for file in releases[version])
            if era and first and first > era:
                newer[text] = first
        return newer

    def _without_twins(self, files: Collection[LockedFile]) -> list[LockedFile]:
        """The files with each framework under one name.

        Where a package asks for the usual name, a CPU image takes that wheel, so that pip too finds the need met.
        """
        names = {file.name for file in files}
        dropped = set(self._twins)
        for twin, ours in self._twins.items():
            if twin in names and twin == usual_name(ours) and not self.facts.environment.gpu:
                dropped = dropped - {twin} | {ours}
        return [file for file in files if file.name not in dropped]
