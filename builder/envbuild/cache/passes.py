"""Passes that may stand in for running the checks again.

A record counts only for one image, on one machine, with one version of envbuild's code and matrix.
"""

from collections.abc import Sequence

import msgspec

from envbuild.cache import answers
from envbuild.cache.content import Cache
from envbuild.model.expectations import CodeImport, Expectations
from envbuild.model.machine import Machine
from envbuild.model.report import Report


class _Verification(msgspec.Struct):
    """The last full verification, whether or not it passed, with what it was given."""

    report: Report
    named: tuple[str, ...] | None
    capabilities: tuple[str, ...]


_Tried = set[tuple[str, str, int]]
"""The module and name of each import that was accepted, with each degree of strictness that it has met."""


class Passes:
    def __init__(self, cache: Cache, image: str, machine: Machine, fingerprint: str) -> None:
        """`image` is an id. `fingerprint` identifies envbuild's code and the matrix."""
        key = [image, [card.name for card in machine.gpus], machine.driver, fingerprint]
        self._cache = cache
        self._verification, self._imports = answers.name_for("pass", key), answers.name_for("tried", key)

    def record(self, report: Report, expected: Expectations) -> None:
        answers.save(self._cache, self._verification, _Verification(report, expected.named, expected.capabilities))
        if report.passed:
            self.record_imports(expected.imports)

    def covering(self, expected: Expectations) -> Report | None:
        """Return the last report, if it passed all that is expected now. Imports are left to `untried`."""
        last = answers.load(self._cache, self._verification, _Verification)
        if not (last and last.report.meets(expected) and set(expected.capabilities) <= set(last.capabilities)):
            return None
        # With no names given the lock's own apply, and a package that was tolerated may be among them.
        return None if expected.named is None and last.named is not None and last.report.tolerated else last.report

    def record_imports(self, imports: Sequence[CodeImport]) -> None:
        met = {(one.module, one.name, degree) for one in imports for degree in range(_strictness(one) + 1)}
        if not met <= (tried := self._tried()):
            answers.save(self._cache, self._imports, sorted(tried | met))

    def untried(self, imports: Sequence[CodeImport]) -> tuple[CodeImport, ...]:
        tried = self._tried() if imports else set()
        return tuple(one for one in imports if (one.module, one.name, _strictness(one)) not in tried)

    def _tried(self) -> _Tried:
        return answers.load(self._cache, self._imports, _Tried) or set()


def _strictness(one: CodeImport) -> int:
    """Return 0 if a failure only warns, 1 if it fails an image with a current lock, and 2 if it fails any image."""
    return one.is_essential * (1 + one.is_for_command)
