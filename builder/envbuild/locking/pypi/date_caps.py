"""Gives some packages an earlier cutoff date than the rest, to make up for upper bounds that their metadata lacks.

Date caps are soft: a cap that makes the solve fail is moved later, and is eventually dropped.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import date

from packaging.version import Version

from envbuild.errors import ResolutionError
from envbuild.locking.names import framework_of
from envbuild.locking.pypi import uv
from envbuild.locking.pypi.history import GRACE_PERIOD, HALF_YEAR, YEAR, ReleaseHistory
from envbuild.locking.pypi.solver import PackageSolver, Solution
from envbuild.model.lock import LockedFile

DateCaps = dict[str, date]

_MAX_ATTEMPTS = 30


class DateCapper:
    """Applies date caps to a solution.

    `requested` names the packages that the user listed. `fixed` names the frameworks and CUDA, which are never capped.
    """

    def __init__(
        self,
        solver: PackageSolver,
        history: ReleaseHistory,
        *,
        cutoff: date,
        requested: Collection[str],
        fixed: Collection[str],
    ) -> None:
        self._solver, self._history, self._cutoff = solver, history, cutoff
        self._requested, self._fixed = requested, fixed

    def cap_companions(self, solution: Solution, caps: Mapping[str, date], unreliable: Collection[str]) -> Solution:
        """Apply date caps to the companion packages of frameworks.

        A package that declares its own dependency on a framework is left alone, unless it is listed in `unreliable`.
        """
        effective = self._effective_caps(solution, caps)
        if not effective:
            return solution
        graph = uv.dependencies(solution.pinned, self._solver.indexes)
        names = [name for name in effective if name in unreliable or not any(map(framework_of, graph.get(name, ())))]
        return self._apply(solution, {name: effective[name] for name in names})

    def cap_dependencies(self, solution: Solution, abi_sensitive: Collection[str]) -> Solution:
        """Cap the dependencies of each old or abandoned package that the user listed to that package's release date.

        A dependency that the user also listed keeps the general cutoff date, unless it is in `abi_sensitive`.
        """
        requested = [file for file in solution.files if file.name in self._requested and file.name not in self._fixed]
        old_packages = {file.name: cap for file in requested if (cap := self._cap_for_dependencies(file))}
        if not old_packages:
            return solution
        graph = uv.dependencies(solution.pinned, self._solver.indexes)
        caps: DateCaps = {}
        for package in sorted(old_packages, key=old_packages.__getitem__):
            for name in self._all_dependencies(package, graph):
                caps.setdefault(name, old_packages[package])
        caps = {name: cap for name, cap in caps.items() if name in abi_sensitive or name not in self._requested}
        return self._apply(solution, self._effective_caps(solution, caps))

    def _cap_for_dependencies(self, file: LockedFile) -> date | None:
        """Return the date cap for the dependencies of an old release, or None if the release is recent.

        The cap is never before the release of the image's Python version, because older code may fail on that Python.
        """
        released = self._history.date_of(file)
        if not released:
            return None
        versions = self._history.releases(file.name, self._cutoff)
        if all(version <= Version(file.version) for version in versions) and self._cutoff - released < YEAR:
            return None
        # A new Python is released each October (PEP 602). Versions before 3.8 came out earlier than this formula says.
        python_released = date(2011 + int(self._solver.indexes.python.partition(".")[2]), 10, 1)
        cap = max(released, python_released) + GRACE_PERIOD
        return cap if cap < self._cutoff else None

    def _all_dependencies(self, package: str, graph: Mapping[str, Collection[str]]) -> list[str]:
        """Return a package's transitive dependencies, without following the frameworks or CUDA."""
        names = [package]
        for name in names:  # the list grows during the loop
            names += sorted(set(graph.get(name, ())) - {*names, *self._fixed})
        return names[1:]

    def _effective_caps(self, solution: Solution, caps: Mapping[str, date]) -> DateCaps:
        """Return the caps that would change the solution. A cap that would exclude every wheel is moved later."""
        exempt = {*self._fixed, *solution.problem.kept, *solution.problem.no_cutoff}
        files = [file for file in solution.files if file.name in caps and file.name not in exempt]
        self._history.indexes.prefetch([file.name for file in files if file.from_python_index], self._history.routes)
        effective = {}
        for file in files:
            released = self._history.date_of(file)
            first_wheel = released and self._history.first_wheel_date(file.name)
            if not (released and first_wheel):
                continue
            cap = caps[file.name] if first_wheel <= caps[file.name] else first_wheel + GRACE_PERIOD
            if cap < released:
                effective[file.name] = cap
        return effective

    def _apply(self, solution: Solution, caps: DateCaps) -> Solution:
        """Solve again with the caps, relaxing them until the result is acceptable. Otherwise return `solution`."""
        problem, versions = solution.problem, solution.versions
        for _ in range(_MAX_ATTEMPTS):
            if not caps:
                break
            pins = [f"{name}=={versions[name]}" for name in versions if name in self._requested and name not in caps]
            capped = replace(problem.with_constraints(pins), date_caps=caps, preferred=versions)
            try:
                attempt = self._solver.solve(capped)
            except ResolutionError as error:
                too_early = error.explanation.words if isinstance(error, uv.Unsatisfiable) else frozenset()
            else:
                too_early = self._made_worse(attempt, solution, caps)
                if not too_early:
                    return attempt.superseding(solution)
            caps = self._relax(caps, too_early.intersection(caps) or caps)
        return solution

    def _made_worse(self, attempt: Solution, solution: Solution, caps: DateCaps) -> frozenset[str]:
        """Return the packages that became source archives or pre-releases, or went back a year beyond their caps."""
        changed = [file for file in attempt.files if file not in solution.files]
        earliest = min(caps.values())
        return frozenset(
            file.name
            for file in changed
            if not file.is_wheel
            or Version(file.version).is_prerelease
            or self._history.lag(file, caps.get(file.name, earliest)) > YEAR
        )

    def _relax(self, caps: DateCaps, names: Collection[str]) -> DateCaps:
        """Move the caps of the named packages later, and drop any of those caps that reach the general cutoff date."""
        later = {name: caps[name] + max(HALF_YEAR, (self._cutoff - caps[name]) / 3) for name in names}
        return {name: cap for name, cap in (caps | later).items() if name not in later or cap < self._cutoff}
