"""Adds the user's Python packages to the frameworks' solution, without changing the frameworks or CUDA."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from envbuild.errors import Conflict, ResolutionError
from envbuild.locking.direct import parse_direct_reference
from envbuild.locking.names import aliases_of, is_protected, main_distribution, parse_requirement
from envbuild.locking.previous import PreviousLock
from envbuild.locking.pypi.date_caps import DateCapper
from envbuild.locking.pypi.facts import MatrixFacts
from envbuild.locking.pypi.families import same_version_pins
from envbuild.locking.pypi.history import GRACE_PERIOD, YEAR, ReleaseHistory
from envbuild.locking.pypi.indexes import upload_date
from envbuild.locking.pypi.minimal_update import minimize_changes
from envbuild.locking.pypi.problem import DirectPackage, Problem
from envbuild.locking.pypi.routing import choose_routes
from envbuild.locking.pypi.rules import RuleEnforcingSolver
from envbuild.locking.pypi.solver import PackageSolver, Solution
from envbuild.locking.pypi.upgrades import upgrade_outdated
from envbuild.locking.pypi.uv import Unsatisfiable
from envbuild.model.lock import LockedFile, Repair
from envbuild.model.lock_spec import UserPackages
from envbuild.model.names import name_in


@dataclass(frozen=True)
class ChosenPackages:
    """The Python packages that were chosen for an image."""

    files: list[LockedFile]
    """All the packages, including the frameworks' dependencies, whose versions the user's packages may have changed."""
    outdated: list[LockedFile]
    """The packages that the user listed and that could only be locked over a year behind their newest release."""
    notes: list[str]


class _FamilyAttempt(NamedTuple):
    other_packages_changed: int
    pins: list[str]
    selection: ChosenPackages


class UserPackageSolver:
    """Adds the user's packages to the solution `frameworks`, whose dependencies change only where they conflict.

    `direct` holds the package for each of the user's requirements that is a URL.
    """

    def __init__(
        self,
        user_packages: UserPackages,
        frameworks: Solution,
        solver: PackageSolver,
        *,
        facts: MatrixFacts,
        previous: PreviousLock,
        direct: Mapping[str, DirectPackage],
    ) -> None:
        self.solver, self.facts, self._direct = solver, facts, direct
        versions = frameworks.versions
        fixed = {name: version for name, version in versions.items() if is_protected(name, facts.environment)}
        # tensorflow-cpu also satisfies a package that requires `tensorflow`, so such an alias gets the same pin.
        self._aliases = {alias: name for name in fixed for alias in aliases_of(name)}
        self._pins = fixed | {alias: facts.alias_version(alias, fixed[name]) for alias, name in self._aliases.items()}
        self._framework_packages = {*versions, *self._aliases}

        requested = {
            parse_requirement(text).name for text in user_packages.packages if not parse_direct_reference(text)
        }
        routes = choose_routes(
            user_packages,
            frameworks.problem.routes,
            solver,
            fixed=self._pins,
            framework_dependencies=versions.keys() - requested,
            requested=requested,
            previous=previous,
        )
        self.problem = replace(
            frameworks.problem.with_constraints([f"{name}=={version}" for name, version in self._pins.items()]),
            preferred={name: version for name, version in versions.items() if name not in previous.packages},
            kept=previous.packages,
            routes=routes,
        )

    def choose(
        self, packages: Sequence[str], constraints: Sequence[str], repairs: Sequence[Repair] = ()
    ) -> ChosenPackages:
        """Return the best files for these requirements. The members of a family get the same version if possible."""
        selection = self._choose(packages, constraints, repairs)
        for family in self.facts.matrix.packages.families:
            attempts = []
            for pins in same_version_pins(family, selection.files, self.problem.kept):
                with suppress(ResolutionError):
                    attempt = self._choose(packages, [*constraints, *pins], repairs)
                    changed = {file.name for file in selection.files if file not in attempt.files}
                    others_changed = changed - set(map(name_in, pins))
                    attempts.append(_FamilyAttempt(len(others_changed), pins, attempt))
                    if not others_changed:
                        break
            if attempts:
                best = min(attempts, key=lambda attempt: attempt.other_packages_changed)
                selection, constraints = best.selection, [*constraints, *best.pins]
        return selection

    def solve(self, packages: Sequence[str], constraints: Sequence[str]) -> Solution:
        """Return any solution that satisfies the matrix's rules, without trying to improve it."""
        history = self.history([*packages, *constraints])
        return self._first_solution(packages, constraints, (), self._enforcing_solver(history), history)

    def history(self, requirements: Sequence[str]) -> ReleaseHistory:
        """Return the release history of packages, limited to the versions that some requirements allow."""
        specifiers: dict[str, SpecifierSet] = {}
        for requirement in self._applicable(requirements).values():
            specifiers[requirement.name] = specifiers.get(requirement.name, SpecifierSet()) & requirement.specifier
        return ReleaseHistory(self.solver.indexes, self.problem.routes, specifiers)

    def _choose(self, packages: Sequence[str], constraints: Sequence[str], repairs: Sequence[Repair]) -> ChosenPackages:
        history = self.history([*packages, *constraints])
        solver = self._enforcing_solver(history)
        solution = self._first_solution(packages, constraints, repairs, solver, history)
        requested = {requirement.name for requirement in self._applicable(packages).values()}
        cutoff, framework_packages, notes = self.problem.cutoff, self._framework_packages, []
        outdated: list[LockedFile] = []
        if cutoff:
            if solution.problem.cutoff != cutoff:
                newer = ", ".join(self._released_after_cutoff(packages))
                notes.append(f"{newer}: released after the cutoff date {cutoff}, so dependencies may be newer too.")
            solution = upgrade_outdated(
                solution, solver, history, cutoff=cutoff, requested=requested, framework_packages=framework_packages
            )
            new_names = requested - framework_packages - self.problem.kept.keys()
            outdated = [file for file in solution.files if file.name in new_names and history.lag(file, cutoff) > YEAR]

            capper = DateCapper(solver, history, cutoff=cutoff, requested=requested, fixed=self._pins)
            caps = self.facts.companion_date_caps(solution.versions.keys() - framework_packages)
            solution = capper.cap_companions(solution, caps, self.facts.companions)
            solution = capper.cap_dependencies(solution, [change.name for change in self.facts.matrix.packages.breaks])
        return ChosenPackages(self._without_aliases(minimize_changes(solution, solver)), outdated, notes)

    def _enforcing_solver(self, history: ReleaseHistory) -> PackageSolver:
        return RuleEnforcingSolver(self.solver, self.facts, history, self._framework_packages)

    def _first_solution(
        self,
        packages: Sequence[str],
        constraints: Sequence[str],
        repairs: Sequence[Repair],
        solver: PackageSolver,
        history: ReleaseHistory,
    ) -> Solution:
        direct = [self._direct[text] for text in packages if text in self._direct]
        problem = _apply_repairs(replace(self.problem.with_constraints(constraints), direct=direct), repairs, history)
        requirements = list(self._applicable(packages))
        if newer := self._released_after_cutoff(packages):
            # The other packages are solved first at the cutoff date. Only the newer ones then get a later cutoff.
            older = [text for text in requirements if text not in newer]
            partial = self._solve_extending_cutoffs(problem.with_requirements(older), constraints, solver)
            preferred = {name: version for name, version in partial.versions.items() if name not in problem.kept}
            problem = replace(problem, cutoff=max(newer.values()) + GRACE_PERIOD, preferred=preferred)
        return self._solve_extending_cutoffs(problem.with_requirements(requirements), constraints, solver)

    def _solve_extending_cutoffs(self, problem: Problem, constraints: Sequence[str], solver: PackageSolver) -> Solution:
        """Solve a problem, giving a later cutoff date to each package that a constraint pins to a newer release.

        A lock file from another tool has hundreds of constraints, so only those that uv's error names are looked up.
        """
        while True:
            try:
                return solver.solve(problem, find_sources=True)
            except Unsatisfiable as error:
                mentioned = [text for text in constraints if name_in(text) in error.explanation.words]
                too_new = self._released_after_cutoff(mentioned)
                dates = {parse_requirement(text).name: released for text, released in too_new.items()}
                cutoffs = {name: day for name, day in dates.items() if day > problem.later_cutoffs.get(name, date.min)}
                if not cutoffs:
                    raise
                problem = problem.with_later_cutoffs(cutoffs)

    def _applicable(self, requirements: Sequence[str]) -> dict[str, Requirement]:
        """Parse the requirements that are not URLs and whose markers match this Python. The keys are their texts."""
        parsed = {text: parse_requirement(text) for text in requirements if not parse_direct_reference(text)}
        markers = {**self.solver.indexes.markers, "extra": ""}
        return {
            text: requirement
            for text, requirement in parsed.items()
            if not requirement.marker or requirement.marker.evaluate(markers)
        }

    def _released_after_cutoff(self, requirements: Sequence[str]) -> dict[str, date]:
        """Return the requirements that only releases after the cutoff date satisfy, each with the first such date."""
        indexes, routes, cutoff = self.solver.indexes, self.problem.routes, self.problem.cutoff
        applicable = self._applicable(requirements)
        indexes.prefetch([requirement.name for requirement in applicable.values()], routes)
        newer = {}
        for text, requirement in applicable.items():
            index = indexes.index_for(requirement.name, routes)
            releases = {} if routes.is_undated(index) else indexes.releases(index, requirement.name)
            first = upload_date(
                file for version in requirement.specifier.filter(releases) for file in releases[version]
            )
            if cutoff and first and first > cutoff:
                newer[text] = first
        return newer

    def _without_aliases(self, files: Collection[LockedFile]) -> list[LockedFile]:
        """Keep only one distribution of each framework, such as tensorflow or tensorflow-cpu.

        If a package requires the main distribution, a CPU image keeps that one, so that `pip check` passes.
        """
        names = {file.name for file in files}
        dropped = set(self._aliases)
        for alias, planned in self._aliases.items():
            if alias in names and alias == main_distribution(planned) and not self.facts.environment.gpu:
                dropped = dropped - {alias} | {planned}
        return [file for file in files if file.name not in dropped]


def _apply_repairs(problem: Problem, repairs: Sequence[Repair], history: ReleaseHistory) -> Problem:
    """Return the problem with the requirements and constraints that the repairs ask for."""
    for repair in repairs:
        if repair.kind == "package":
            problem = _extend_cutoff(problem, repair.value, history).with_requirements([repair.value])
        elif repair.kind == "bound":
            problem = _extend_cutoff(problem, repair.value, history).with_constraints([repair.value])
        elif repair.kind == "date":
            name, until = repair.value.split()
            releases = history.releases(parse_requirement(name).name, date.fromisoformat(until))
            if not releases:
                raise Conflict(f"{name} has no release from {until} or before. Choose a later date.")
            problem = problem.with_constraints([f"{name}<={max(releases)}"])
    return problem


def _extend_cutoff(problem: Problem, text: str, history: ReleaseHistory) -> Problem:
    """Give a package a cutoff date that is late enough for some release to satisfy the requirement `text`."""
    requirement = parse_requirement(text)
    releases = history.releases(requirement.name, date.max)
    first = min((releases[version] for version in requirement.specifier.filter(releases)), default=None)
    return problem.with_later_cutoffs({requirement.name: first}) if first else problem
