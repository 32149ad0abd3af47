"""Solving under the rules that packages' own metadata does not state."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, partial

from packaging.version import Version

from envbuild.errors import Conflict, ResolutionError
from envbuild.frameworks import profile
from envbuild.locking.abi import is_built_before
from envbuild.locking.dates import Calendar
from envbuild.locking.facts import Facts
from envbuild.locking.names import framework_distributions, framework_of, is_cuda
from envbuild.locking.problem import Problem
from envbuild.locking.solver import PackageSolver, Solution
from envbuild.matrix.packages import PackageRule
from envbuild.matrix.versions import numbers
from envbuild.model.lock import LockedFile


class Unsuitable(Conflict):
    """The packages can be installed, and would not work. The message is the cause alone."""

    rules: Sequence[PackageRule] = ()
    """Rules of the matrix, of which an environment would have to meet one."""


class Intrusion(Conflict):
    """The packages would bring another framework, or a second CUDA stack."""

    found: Sequence[str] = ()


class OtherBuild(Conflict):
    """The packages would bring another build of the framework, which installs the same files."""

    framework = ""
    found = ""


@dataclass(frozen=True)
class _Amendment:
    """A problem that a rule has made stricter."""

    problem: Problem
    cause: str
    rules: Sequence[PackageRule] = ()


class RuledSolver(PackageSolver):
    """Solves again for as long as the answer breaks a rule.

    `own` are the names that the frameworks bring, or None while those are open too.
    """

    def __init__(self, solver: PackageSolver, facts: Facts, calendar: Calendar, own: Collection[str] | None) -> None:
        super().__init__(solver.indexes, solver.reporter)
        self._facts, self._calendar, self._own = facts, calendar, own
        self._is_built_before = cache(partial(is_built_before, indexes=solver.indexes))

    def solve(self, problem: Problem, *, find_sources: bool = False) -> Solution:
        solution = super().solve(problem, find_sources=find_sources)
        while amendment := self._amendment(solution):
            try:
                solution = super().solve(amendment.problem, find_sources=find_sources)
            except ResolutionError as refusal:
                failure = Unsuitable(amendment.cause)
                failure.rules = amendment.rules
                raise failure from refusal
        self._check_intruders(solution)
        # What a rule asks for holds only while the release that it is about does.
        return Solution(replace(problem, source_releases=solution.problem.source_releases), solution.files)

    def _check_intruders(self, solution: Solution) -> None:
        if self._own is None:
            return
        others = [file.name for file in solution.files if file.name not in self._own]
        if found := [name for name in others if framework_of(name) or is_cuda(name)]:
            intrusion = Intrusion(f"This would bring {', '.join(found)}.")
            intrusion.found = found
            raise intrusion
        for framework in self._facts.environment.frameworks:
            if builds := [name for name in others if name in profile(framework.name).other_builds]:
                other = OtherBuild(f"{builds[0]} would overwrite the files of {framework.name}.")
                other.framework, other.found = framework.name, builds[0]
                raise other

    def _amendment(self, solution: Solution) -> _Amendment | None:
        exempt = framework_distributions().union(self._own or ())
        others = [file for file in solution.files if file.name not in exempt]
        for check in (self._misfit, self._lacking, self._broken):
            for file in others:
                amendment = check(file, solution)
                if amendment and amendment.problem != solution.problem:
                    return amendment
        return None

    def _misfit(self, file: LockedFile, solution: Solution) -> _Amendment | None:
        """Rule out every release of a package that the environment does not suit, if this is one."""
        unmet = self._unmet(file.name, file.version)
        if not (unmet and file.from_python_index):
            return None
        name, problem = file.name, solution.problem
        listed = self.indexes.releases_of(name, problem.routes)
        unsuitable = [version for version in sorted(listed) if self._unmet(name, str(version))]
        problem = problem.constrained([name + ",".join(f"!={version}" for version in unsuitable)])
        admitted = self._calendar.admitted(name, date.max)
        if first := min((day for version, day in admitted.items() if version not in unsuitable), default=None):
            problem = replace(problem, later={**problem.later, name: max(first, problem.later.get(name, first))})

        # The chosen release may be a fallback, so the cause speaks of the one that the user would expect.
        current = max(self._calendar.admitted(name, problem.last_day(name) or date.max), default=Version(file.version))
        version = str(current) if self._unmet(name, str(current)) else file.version
        rule = self._unmet(name, version)[0]
        why = f" ({rule.why})" if rule.why else ""
        rules = [rule for other in admitted for rule in self._facts.rules_for(name, str(other)) if not rule.soft]
        return _Amendment(problem, f"{name} {version} needs {rule.in_words()}{why}", rules)

    def _unmet(self, name: str, version: str) -> list[PackageRule]:
        is_pinned = bool(self._calendar.wanted.get(name))
        rules = [rule for rule in self._facts.rules_for(name, version) if not (rule.soft and is_pinned)]
        return [rule for rule in rules if not self._facts.is_met(rule)]

    def _lacking(self, file: LockedFile, solution: Solution) -> _Amendment | None:
        """Add what a package needs and does not declare."""
        rules = self._facts.rules_for(file.name, file.version)
        lacking = [text for rule in rules for text in rule.requires if text not in solution.problem.requirements]
        if not lacking:
            return None
        cause = f"{file.name} {file.version} needs {', '.join(lacking)}, of which no release suits this framework"
        return _Amendment(solution.problem.requiring(lacking), cause)

    def _broken(self, file: LockedFile, solution: Solution) -> _Amendment | None:
        """Keep a package from before its binary interface changed, if this wheel was built against the old one."""
        if not file.is_wheel or file.path.endswith("-any.whl") or is_cuda(file.name):
            return None
        for change in self._facts.matrix.packages.breaks:
            if numbers(solution.versions.get(change.name, "0")) < numbers(change.version) or change.name == file.name:
                continue
            day = self._calendar.day_of(file)
            if day and day < change.until and self._is_built_before(change, file):
                cause = (
                    f"{file.name} {file.version} was built before {change.name} {change.version}, and fails beside it"
                )
                return _Amendment(solution.problem.constrained([f"{change.name}<{change.version}"]), cause)
        return None
