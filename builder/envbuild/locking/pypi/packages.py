"""Chooses all the Python packages of a lock spec: first the frameworks, and then the user's packages."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property, partial

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from envbuild.cache.records import recall
from envbuild.errors import HashMismatch, ResolutionError
from envbuild.locking.direct import parse_direct_reference, pin
from envbuild.locking.names import parse_requirement
from envbuild.locking.previous import PreviousLock
from envbuild.locking.pypi.conflicts import explain_conflict, fails_on_every_python
from envbuild.locking.pypi.facts import MatrixFacts
from envbuild.locking.pypi.minimal_update import keep_framework_files
from envbuild.locking.pypi.problem import PYPI, DirectPackage
from envbuild.locking.pypi.solver import PackageSolver, Solution
from envbuild.locking.pypi.source_releases import WrongPython
from envbuild.locking.pypi.user_packages import ChosenPackages, UserPackageSolver
from envbuild.matrix import Matrix
from envbuild.model.lock import LockedFile, Repair
from envbuild.model.lock_spec import LockSpec, SourceRelease, UserPackages
from envbuild.util.redact import redact


class NeedsOtherPython(Exception):
    """Signals that the user's packages work better on the Python version of `lock_spec`. The message says why."""

    def __init__(self, cause: str, lock_spec: LockSpec) -> None:
        super().__init__(cause)
        self.lock_spec = lock_spec


class PythonPackages:
    """Chooses the Python packages of one lock spec.

    `build_release` builds a source package that does not declare its metadata, and returns the metadata. Without that
    function, such packages are skipped. `reuse_recent` lets the frameworks' files come from today's cached result.
    """

    def __init__(
        self,
        lock_spec: LockSpec,
        solver: PackageSolver,
        *,
        matrix: Matrix,
        previous: PreviousLock,
        build_release: Callable[[LockedFile], SourceRelease] | None = None,
        reuse_recent: bool = False,
    ) -> None:
        self.facts = MatrixFacts(matrix, lock_spec.environment)
        self._lock_spec, self._user_packages, self._solver = lock_spec, lock_spec.user_packages, solver
        self._previous, self._build_release, self._reuse_recent = previous, build_release, reuse_recent

    @cached_property
    def frameworks(self) -> Solution:
        """The solution for the frameworks and their dependencies, without the user's packages."""
        problem = keep_framework_files(self._solver.problem_for(self._lock_spec), self._previous)
        indexes = self._solver.indexes
        solve = partial(self._solver.lock, problem)
        urls = [redact(indexes.sources.root(index)) for index in (PYPI, *problem.routes.exclusive.values())]
        key = (urls, indexes.python, indexes.platform, date.today(), repr(problem))
        files = recall(indexes.cache, "framework", key, list[LockedFile], solve, afresh=not self._reuse_recent)
        return Solution(problem, files)

    def choose(
        self, *, others: Iterable[LockSpec] = (), repairs: Sequence[Repair] = ()
    ) -> tuple[list[LockedFile], list[Repair]]:
        """Return the files of all the packages, and the repairs that were applied, including the previous lock's.

        `others` holds the same request for other Python versions. Raises `NeedsOtherPython` if one of those versions
        can install packages, or recent releases of packages, that this version cannot.
        """
        user_packages, reporter, python = self._user_packages, self._solver.reporter, self._solver.indexes.python
        if not (user_packages.packages or user_packages.constraints or repairs or self._previous.repairs):
            return self.frameworks.files, []
        user_solver = self._user_solver
        try:
            selection = user_solver.choose(user_packages.packages, user_packages.constraints)
        except ResolutionError as error:
            if not fails_on_every_python(error) and (other := self._best_of(others, better_than=None)):
                subject = error.package if isinstance(error, WrongPython) else "Your packages"
                raise NeedsOtherPython(f"{subject} cannot be installed on Python {python}", other) from error
            raise explain_conflict(error, user_packages, user_solver) from error
        if selection.outdated and (other := self._best_of(others, better_than=selection)):
            outdated = ", ".join(f"{file.name} {file.version}" for file in selection.outdated)
            raise NeedsOtherPython(f"Python {python} can install nothing newer than {outdated}", other)

        selection, applied = self._apply_repairs(selection, repairs)
        for note in selection.notes:
            reporter.note(note)
        for file in selection.outdated:
            reporter.warn(
                f"{file.name} is locked at {file.version}, because no recent release can be installed in this image. "
                f"To see what blocks a newer version, pin it: `--with {file.name}==VERSION`."
            )
        _check_hashes(selection.files, user_packages)
        return selection.files, applied

    def try_choose(self) -> ChosenPackages | None:
        """Return the chosen packages, or None if there is no solution. A failure is not analysed or reported."""
        with suppress(ResolutionError):
            return self._user_solver.choose(self._user_packages.packages, self._user_packages.constraints)
        return None

    @cached_property
    def _user_solver(self) -> UserPackageSolver:
        direct = self._pin_urls()
        return UserPackageSolver(
            self._user_packages, self.frameworks, self._solver, facts=self.facts, previous=self._previous, direct=direct
        )

    def _pin_urls(self) -> dict[str, DirectPackage]:
        """Fetch the package for each requirement that is a URL. The result is keyed by the requirement's text."""
        indexes, kept = self._solver.indexes, self._previous.url_packages
        pinned = {}
        for text in self._user_packages.packages:
            reference = parse_direct_reference(text)
            if not reference or (reference.marker and not Marker(reference.marker).evaluate(indexes.markers)):
                continue
            file = pin(reference.url, indexes.sources, indexes.cache, kept, self._solver.reporter)
            release = indexes.metadata(file).release
            if not release and self._build_release:
                release = self._build_release(file)
            if release:
                file = replace(file, name=canonicalize_name(release.name), version=release.version)
                pinned[text] = DirectPackage(file, release, reference.extras)
        return pinned

    def _apply_repairs(
        self, selection: ChosenPackages, new_repairs: Sequence[Repair]
    ) -> tuple[ChosenPackages, list[Repair]]:
        """Choose the packages again with the previous lock's repairs and `new_repairs`.

        If there are no new repairs, previous repairs that conflict with the user's requirements are dropped.
        """
        previous = self._previous.repairs_for(selection.files)
        trusted = [repair for repair in previous if _is_trusted(repair, self.facts.matrix)]
        repairs = list(dict.fromkeys([*trusted, *new_repairs]))
        debian_repairs = [repair for repair in repairs if repair.kind == "debian"]
        if repairs == debian_repairs:
            return selection, repairs
        try:
            repaired = self._user_solver.choose(self._user_packages.packages, self._user_packages.constraints, repairs)
        except ResolutionError:
            if new_repairs:
                raise
            return selection, debian_repairs
        return repaired, repairs

    def _best_of(self, lock_specs: Iterable[LockSpec], *, better_than: ChosenPackages | None) -> LockSpec | None:
        """Return the first solvable lock spec with the fewest outdated packages, if it improves on `better_than`."""
        best, fewest = None, len(better_than.outdated) if better_than else math.inf
        for lock_spec in lock_specs:
            solver = PackageSolver(self._solver.indexes.for_python(lock_spec.environment.python))
            previous = self._previous.for_lock_spec(lock_spec)
            selection = PythonPackages(lock_spec, solver, matrix=self.facts.matrix, previous=previous).try_choose()
            if selection and len(selection.outdated) < fewest:
                best, fewest = lock_spec, len(selection.outdated)
            if not fewest:
                break
        return best


def _is_trusted(repair: Repair, matrix: Matrix) -> bool:
    """Return whether a repair from an untrusted lock is safe to apply, because it adds no unknown package."""
    known = {repair.package, *(parse_requirement(text).name for text in matrix.packages.providers.values())}
    return repair.kind != "package" or parse_requirement(repair.value).name in known


def _check_hashes(files: Iterable[LockedFile], user_packages: UserPackages) -> None:
    for file in files:
        allowed = [sha256 for name, sha256 in user_packages.hashes if canonicalize_name(name) == file.name]
        if allowed and file.sha256 not in allowed:
            raise HashMismatch(
                f"{file.filename} has sha256 {file.sha256}, which is not among the hashes given for {file.name}. "
                "If those hashes are for another platform or Python version, add this hash to them."
            )
