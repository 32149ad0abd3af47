"""Choosing all the Python packages of a recipe."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property, partial

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from builder.errors import HashMismatch, Refusal
from builder.lock.blame import is_on_every_python, refusal_for
from builder.lock.direct import address_in, pin
from builder.lock.extras import Added, Chooser
from builder.lock.facts import Facts
from builder.lock.metadata import Contents
from builder.lock.previous import Previous
from builder.lock.problem import USUAL, Direct
from builder.lock.repairs import is_trusted
from builder.lock.solver import Solution, Solver
from builder.lock.source_releases import WrongPython
from builder.matrix import Matrix
from builder.model.lock import LockedFile, Repair
from builder.model.recipe import Extras, Recipe, SourceRelease
from builder.redact import redact
from builder.store.answers import recall

Describe = Callable[[LockedFile, Contents], SourceRelease | None]
"""Finds out in a container what a source does not declare. With None for an answer, the source is left out."""


class OtherPython(Exception):
    """The user's packages want the Python of another recipe. The message says why."""

    def __init__(self, cause: str, recipe: Recipe) -> None:
        super().__init__(cause)
        self.recipe = recipe


class Wheels:
    """The Python packages of one recipe, on the Python of the solver's indexes."""

    def __init__(
        self,
        recipe: Recipe,
        solver: Solver,
        *,
        matrix: Matrix,
        previous: Previous,
        describe: Describe,
        quick: bool = False,
    ) -> None:
        """If `quick`, the frameworks' own files may be those that were chosen earlier today."""
        self._quick = quick
        self._recipe, self._solver, self.facts = recipe, solver, Facts(matrix, recipe.environment)
        self._previous, self._describe = previous, describe

    @cached_property
    def framework(self) -> Solution:
        """The frameworks and what they need, with nothing of the user's."""
        problem = self._previous.framework_problem(self._solver.problem_for(self._recipe))
        indexes = self._solver.indexes
        solve = partial(self._solver.lock, problem)
        roots = [redact(indexes.sources.root(index)) for index in (USUAL, *problem.routes.only.values())]
        question = (roots, indexes.python, indexes.glibc, date.today(), repr(problem))
        files = recall(indexes.store, "framework", question, list[LockedFile], solve, afresh=not self._quick)
        return Solution(problem, files)

    def choose(
        self, *, others: Iterable[Recipe] = (), repairs: Sequence[Repair] = ()
    ) -> tuple[list[LockedFile], list[Repair]]:
        """All the files, and the repairs that they hold: these, and those of the earlier lock that still apply.

        Raises `OtherPython` for the first of `others` that can have packages which this recipe cannot.
        """
        extras, reporter, python = self._recipe.extras, self._solver.reporter, self._solver.indexes.python
        if not (extras.packages or extras.constraints or repairs or self._previous.repairs):
            return self.framework.files, []
        chooser = self._chooser
        try:
            added = chooser.choose(extras.packages, extras.constraints)
        except Refusal as failure:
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
        extras, direct = self._recipe.extras, self._direct()
        return Chooser(extras, self.framework, self._solver, facts=self.facts, previous=self._previous, direct=direct)

    def _direct(self) -> dict[str, Direct]:
        """The release for each requirement that is an address."""
        indexes = self._solver.indexes
        pinned = {}
        for text in self._recipe.extras.packages:
            address = address_in(text)
            if not address or (address.marker and not Marker(address.marker).evaluate(indexes.markers)):
                continue
            file = pin(address.url, indexes.sources, indexes.store, self._previous.direct, self._solver.reporter)
            contents = indexes.contents(file)
            if release := contents.release or self._describe(file, contents):
                file = replace(file, name=canonicalize_name(release.name), version=release.version)
                pinned[text] = Direct(file, release, address.extras)
        return pinned

    def _repaired(self, added: Added, repairs: Sequence[Repair]) -> tuple[Added, list[Repair]]:
        """Apply the earlier lock's repairs and new ones. With no new ones, it is the user's requirements that win."""
        extras = self._recipe.extras
        carried = [
            repair for repair in self._previous.repairs_for(added.files) if is_trusted(repair, self.facts.matrix)
        ]
        wanted = list(dict.fromkeys([*carried, *repairs]))
        for_debian = [repair for repair in wanted if repair.kind == "debian"]
        if wanted == for_debian:
            return added, wanted
        try:
            return self._chooser.choose(extras.packages, extras.constraints, wanted), wanted
        except Refusal:
            if repairs:
                raise
            return added, for_debian

    def try_out(self) -> Added | None:
        """The packages, or None if they cannot be had. Nothing is said, and nobody is blamed."""
        with suppress(Refusal):
            return self._chooser.choose(self._recipe.extras.packages, self._recipe.extras.constraints)
        return None

    def _best_of(self, recipes: Iterable[Recipe], *, better_than: Added | None) -> Recipe | None:
        """The first recipe that has the fewest packages in a stale release, if it does better."""
        best, fewest = None, len(better_than.stale) if better_than else math.inf
        for recipe in recipes:
            solver = Solver(self._solver.indexes.for_python(recipe.environment.python))
            previous = self._previous.for_recipe(recipe)
            added = Wheels(recipe, solver, matrix=self.facts.matrix, previous=previous, describe=leave_out).try_out()
            if added and len(added.stale) < fewest:
                best, fewest = recipe, len(added.stale)
            if not fewest:
                break
        return best


def leave_out(file: LockedFile, contents: Contents) -> None:
    """Describe no source, where no container is to be had."""


def _check_hashes(files: Iterable[LockedFile], extras: Extras) -> None:
    for file in files:
        allowed = [sha256 for name, sha256 in extras.hashes if canonicalize_name(name) == file.name]
        if allowed and file.sha256 not in allowed:
            raise HashMismatch(
                f"{file.filename} has sha256 {file.sha256}, which is not among the hashes given for {file.name}. "
                "If those were made for another platform or Python, add this one."
            )
