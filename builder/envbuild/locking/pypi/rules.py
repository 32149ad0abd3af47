"""Enforces the matrix's compatibility rules, which cover what packages fail to declare in their own metadata."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, partial
from typing import Final

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from envbuild.cache import packages
from envbuild.cache.records import recall
from envbuild.errors import Conflict, ResolutionError
from envbuild.frameworks import profile
from envbuild.locking.names import framework_distributions, framework_of, is_cuda
from envbuild.locking.pypi.facts import MatrixFacts
from envbuild.locking.pypi.history import ReleaseHistory
from envbuild.locking.pypi.indexes import PythonIndexes
from envbuild.locking.pypi.problem import Problem
from envbuild.locking.pypi.solver import PackageSolver, Solution
from envbuild.matrix.packages import Break, PackageRule
from envbuild.matrix.versions import numbers
from envbuild.model.lock import LockedFile

_CHUNK = 1 << 22


@dataclass(eq=False, kw_only=True)
class RuleViolation(Conflict):
    """The packages could be installed, but the matrix says that they would not work. The message has no advice."""

    rules: Final[Sequence[PackageRule]]
    """The matrix rules of the package's releases. An environment must satisfy at least one of these rules."""


@dataclass(eq=False, kw_only=True)
class UnrequestedStack(Conflict):
    """The packages depend on a framework that was not requested, or on a second copy of CUDA."""

    distributions: Final[Sequence[str]]


@dataclass(eq=False, kw_only=True)
class DuplicateFramework(Conflict):
    """The packages depend on another build of a requested framework, which would overwrite that framework's files."""

    framework: Final[str]
    distribution: Final[str]


@dataclass(frozen=True)
class _Amendment:
    """A stricter problem that avoids a rule violation, and a description of that violation."""

    problem: Problem
    cause: str
    rules: Sequence[PackageRule] = ()


class RuleEnforcingSolver(PackageSolver):
    """A solver that adds constraints and solves again until its solution breaks no rule of the matrix.

    `framework_packages` names the frameworks and their dependencies. It is None if the frameworks are not yet chosen.
    """

    def __init__(
        self,
        solver: PackageSolver,
        facts: MatrixFacts,
        history: ReleaseHistory,
        framework_packages: Collection[str] | None,
    ) -> None:
        super().__init__(solver.indexes, solver.reporter)
        self._facts, self._history, self._framework_packages = facts, history, framework_packages
        self._uses_old_abi = cache(partial(_uses_old_abi, indexes=solver.indexes))

    def solve(self, problem: Problem, *, find_sources: bool = False) -> Solution:
        solution = super().solve(problem, find_sources=find_sources)
        while amendment := self._next_amendment(solution):
            try:
                solution = super().solve(amendment.problem, find_sources=find_sources)
            except ResolutionError as error:
                raise RuleViolation(amendment.cause, rules=amendment.rules) from error
        self._reject_extra_frameworks(solution)
        # The amendments are dropped, because each applies only to the releases in this particular solution.
        return Solution(replace(problem, source_releases=solution.problem.source_releases), solution.files)

    def _reject_extra_frameworks(self, solution: Solution) -> None:
        if self._framework_packages is None:
            return
        added = [file.name for file in solution.files if file.name not in self._framework_packages]
        if names := [name for name in added if framework_of(name) or is_cuda(name)]:
            raise UnrequestedStack(f"The packages would also install {', '.join(names)}.", distributions=names)
        for framework in self._facts.environment.frameworks:
            if builds := [name for name in added if name in profile(framework.name).other_builds]:
                message = f"{builds[0]} would overwrite the files of {framework.name}."
                raise DuplicateFramework(message, framework=framework.name, distribution=builds[0])

    def _next_amendment(self, solution: Solution) -> _Amendment | None:
        exempt = framework_distributions().union(self._framework_packages or ())
        files = [file for file in solution.files if file.name not in exempt]
        for check in (self._exclude_incompatible, self._add_undeclared, self._avoid_abi_break):
            for file in files:
                amendment = check(file, solution)
                if amendment and amendment.problem != solution.problem:
                    return amendment
        return None

    def _exclude_incompatible(self, file: LockedFile, solution: Solution) -> _Amendment | None:
        """If a chosen release is incompatible with the environment, exclude all such releases of that package."""
        if not (self._violated_rules(file.name, file.version) and file.from_python_index):
            return None
        name, problem = file.name, solution.problem
        listed = self.indexes.releases_of(name, problem.routes)
        incompatible = [version for version in sorted(listed) if self._violated_rules(name, str(version))]
        problem = problem.with_constraints([name + ",".join(f"!={version}" for version in incompatible)])
        allowed = self._history.allowed_releases(name, date.max)
        if first := min((day for version, day in allowed.items() if version not in incompatible), default=None):
            problem = problem.with_later_cutoffs({name: max(first, problem.later_cutoffs.get(name, first))})

        # uv may have backtracked to an old release, so the message names the release that the user would expect.
        until_cutoff = self._history.allowed_releases(name, problem.cutoff_for(name) or date.max)
        expected = str(max(until_cutoff, default=Version(file.version)))
        version = expected if self._violated_rules(name, expected) else file.version
        rule = self._violated_rules(name, version)[0]
        why = f" ({rule.why})" if rule.why else ""
        rules = [rule for other in allowed for rule in self._facts.rules_for(name, str(other)) if not rule.soft]
        return _Amendment(problem, f"{name} {version} needs {rule.in_words()}{why}", rules)

    def _violated_rules(self, name: str, version: str) -> list[PackageRule]:
        is_pinned = bool(self._history.user_specifiers.get(name))
        rules = [rule for rule in self._facts.rules_for(name, version) if not (rule.soft and is_pinned)]
        return [rule for rule in rules if not self._facts.satisfies(rule)]

    def _add_undeclared(self, file: LockedFile, solution: Solution) -> _Amendment | None:
        """Add the dependencies that a package needs but does not declare."""
        rules = self._facts.rules_for(file.name, file.version)
        missing = [text for rule in rules for text in rule.requires if text not in solution.problem.requirements]
        if not missing:
            return None
        cause = f"{file.name} {file.version} needs {', '.join(missing)}, which has no release for this framework"
        return _Amendment(solution.problem.with_requirements(missing), cause)

    def _avoid_abi_break(self, file: LockedFile, solution: Solution) -> _Amendment | None:
        """If a wheel was compiled against a dependency's old binary interface, cap that dependency's version."""
        if not file.is_wheel or file.path.endswith("-any.whl") or is_cuda(file.name):
            return None
        for change in self._facts.matrix.packages.breaks:
            if numbers(solution.versions.get(change.name, "0")) < numbers(change.version) or change.name == file.name:
                continue
            released = self._history.date_of(file)
            if released and released < change.until and self._uses_old_abi(change, file):
                cause = f"{file.name} {file.version} was built before {change.name} {change.version} and fails with it"
                return _Amendment(solution.problem.with_constraints([f"{change.name}<{change.version}"]), cause)
        return None


def _uses_old_abi(change: Break, wheel: LockedFile, indexes: PythonIndexes) -> bool:
    """Return whether a wheel requires the package in `change`, and was compiled only for that package's old ABI."""

    def check() -> bool:
        return _always_requires(wheel, change.name, indexes) and _has_only_old_mark(change, wheel, indexes)

    key = (wheel.sha256, change.name, change.old_mark, change.new_mark, indexes.markers)
    return recall(indexes.cache, "abi", key, bool, check)


def _always_requires(wheel: LockedFile, name: str, indexes: PythonIndexes) -> bool:
    markers = {**indexes.markers, "extra": ""}
    return any(
        canonicalize_name(requirement.name) == name and (not requirement.marker or requirement.marker.evaluate(markers))
        for requirement in map(Requirement, indexes.declared_release(wheel).requires)
    )


def _has_only_old_mark(change: Break, wheel: LockedFile, indexes: PythonIndexes) -> bool:
    """Return whether a wheel's shared libraries contain the string that marks the old ABI, but not the new ABI's."""
    old, new = change.old_mark.encode(), change.new_mark.encode()
    has_old = False
    for info, content in packages.members(indexes.fetch(wheel), wheel.filename):
        if not (content and re.search(r"\.so(\.|$)", info.name)):
            continue
        tail = b""
        while chunk := content.read(_CHUNK):
            window = tail + chunk
            if new in window:
                return False
            has_old = has_old or old in window
            tail = window[-max(len(old), len(new)) :]
    return has_old
