"""Choosing all the Python packages of a recipe."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property, partial

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from envbuild.cache.answers import recall
from envbuild.errors import HashMismatch, ResolutionError
from envbuild.locking.blame import is_on_every_python, refusal_for
from envbuild.locking.direct import address_in, pin
from envbuild.locking.facts import Facts
from envbuild.locking.metadata import ArchiveMetadata
from envbuild.locking.previous import Previous
from envbuild.locking.problem import USUAL, Direct
from envbuild.locking.repairs import is_trusted
from envbuild.locking.solver import PackageSolver, Solution
from envbuild.locking.source_releases import WrongPython
from envbuild.locking.user_packages import Added, Chooser
from envbuild.matrix import Matrix
from envbuild.model.lock import LockedFile, Repair
from envbuild.model.lock_spec import LockSpec, SourceRelease, UserPackages
from envbuild.util.redact import redact

Describe = Callable[[LockedFile, ArchiveMetadata], SourceRelease | None]
"""Finds out in a container what a source does not declare. With None for an answer, the source is left out."""


class OtherPython(Exception):
    """The user's packages want the Python of another recipe. The message says why."""

    def __init__(self, cause: str, lock_spec: LockSpec) -> None:
        super().__init__(cause)
        self.lock_spec = lock_spec


class Wheels:
    """The Python packages of one recipe, on the Python of the solver's indexes."""

    def __init__(
        self,
        lock_spec: LockSpec,
        solver: PackageSolver,
        *,
        matrix: Matrix,
        previous: Previous,
        describe: Describe,
        quick: bool = False,
    ) -> None:
        """If `quick`, the frameworks' own files may be those that were chosen earlier today."""
        self._quick = quick
        self._lock_spec, self._solver, self.facts = lock_spec, solver, Facts(matrix, lock_spec.environment)
        self._previous, self._describe = previous, describe

    @cached_property
    def framework(self) -> Solution:
        """The frameworks and what they need, with nothing of the user's."""
        problem = self._previous.framework_problem(self._solver.problem_for(self._lock_spec))
        indexes = self._solver.indexes
        solve = partial(self._solver.lock, problem)
        roots = [redact(indexes.sources.root(index)) for index in (USUAL, *problem.routes.only.values())]
        question = (roots, indexes.python, indexes.glibc, date.today(), repr(problem))
        files = recall(indexes.cache, "framework", question, list[LockedFile], solve, afresh=not self._quick)
        return Solution(problem, files)

    def choose(
        self, *, others: Iterable[LockSpec] = (), repairs: Sequence[Repair] = ()
    ) -> tuple[list[LockedFile], list[Repair]]:
        """All the files, and the repairs that they hold: these, and those of the earlier lock that still apply.

        Raises `OtherPython` for the first of `others` that can have packages which this recipe cannot.
        """
        extras, reporter, python = self._lock_spec.user_packages, self._solver.reporter, self._solver.indexes.python
        if not (extras.packages or extras.constraints or repairs or self._previous.repairs):
            return self.framework.files, []
        chooser = self._chooser
        try:
            added = chooser.choose(extras.packages, extras.constraints)
        except ResolutionError as failure:
            if not is_on_every_python(failure) and (other := self._best_of(others, better_than=None)):
                who = failure.name if isinstance(failure, WrongPython) else "Your packages"
                raise OtherPython(f"{who} cannot be had for Python {python}", other) from failure
            raise refusal_for(failure, extras, chooser) from failure
        if added.stale and (other := self._best_of(others, better_than=added)):
            old = ", ".join(f"{file.name} {file.version}" for file in added.stale)
            raise OtherPython(f"Python {python} can have nothing newer than {old}", other)

        added, applied = self._repaired(added, repairs)
        for note in added.notes:
            reporter.note(note)
        for file in added.stale:
            reporter.warn(
                f"{file.name} is locked at {file.version}, since no much newer release can be installed here. "
                "Pin the one that you want to see why."
            )
        _check_hashes(added.files, extras)
        return added.files, applied

    @cached_property
    def _chooser(self) -> Chooser:
        extras, direct = self._lock_spec.user_packages, self._direct()
        return Chooser(extras, self.framework, self._solver, facts=self.facts, previous=self._previous, direct=direct)

    def _direct(self) -> dict[str, Direct]:
        """The release for each requirement that is an address."""
        indexes = self._solver.indexes
        pinned = {}
        for text in self._lock_spec.user_packages.packages:
            address = address_in(text)
            if not address or (address.marker and not Marker(address.marker).evaluate(indexes.markers)):
                continue
            file = pin(address.url, indexes.sources, indexes.cache, self._previous.direct, self._solver.reporter)
            contents = indexes.contents(file)
            if release := contents.release or self._describe(file, contents):
                file = replace(file, name=canonicalize_name(release.name), version=release.version)
                pinned[text] = Direct(file, release, address.extras)
        return pinned

    def _repaired(self, added: Added, repairs: Sequence[Repair]) -> tuple[Added, list[Repair]]:
        """Apply the earlier lock's repairs and new ones. With no new ones, it is the user's requirements that win."""
        extras = self._lock_spec.user_packages
        carried = [
            repair for repair in self._previous.repairs_for(added.files) if is_trusted(repair, self.facts.matrix)
        ]
        wanted = list(dict.fromkeys([*carried, *repairs]))
        for_debian = [repair for repair in wanted if repair.kind == "debian"]
        if wanted == for_debian:
            return added, wanted
        try:
            return self._chooser.choose(extras.packages, extras.constraints, wanted), wanted
        except ResolutionError:
            if repairs:
                raise
            return added, for_debian

    def try_out(self) -> Added | None:
        """The packages, or None if they cannot be had. Nothing is said, and nobody is blamed."""
        with suppress(ResolutionError):
            return self._chooser.choose(
                self._lock_spec.user_packages.packages, self._lock_spec.user_packages.constraints
            )
        return None

    def _best_of(self, lock_specs: Iterable[LockSpec], *, better_than: Added | None) -> LockSpec | None:
        """The first recipe that has the fewest packages in a stale release, if it does better."""
        best, fewest = None, len(better_than.stale) if better_than else math.inf
        for lock_spec in lock_specs:
            solver = PackageSolver(self._solver.indexes.for_python(lock_spec.environment.python))
            previous = self._previous.for_lock_spec(lock_spec)
            added = Wheels(lock_spec, solver, matrix=self.facts.matrix, previous=previous, describe=leave_out).try_out()
            if added and len(added.stale) < fewest:
                best, fewest = lock_spec, len(added.stale)
            if not fewest:
                break
        return best


def leave_out(file: LockedFile, contents: ArchiveMetadata) -> None:
    """Describe no source, where no container is to be had."""


def _check_hashes(files: Iterable[LockedFile], extras: UserPackages) -> None:
    for file in files:
        allowed = [sha256 for name, sha256 in extras.hashes if canonicalize_name(name) == file.name]
        if allowed and file.sha256 not in allowed:
            raise HashMismatch(
                f"{file.filename} has sha256 {file.sha256}, which is not among the hashes given for {file.name}. "
                "If those were made for another platform or Python, add this one."
            )
