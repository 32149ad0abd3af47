"""Cached verification reports. In this module, `image` is always an image id and never a name.

`record` and `recall` keep the last report of an image on this machine, which `run`, `push` and `images` consult.
`Passes` decides the stricter question of whether `make` may skip verifying an image again.
"""

from collections.abc import Sequence

import msgspec

from envbuild.cache import records
from envbuild.cache.content import Cache
from envbuild.model.expectations import CodeImport, Expectations
from envbuild.model.machine import Machine
from envbuild.model.report import Report

FORMAT = 1


def record(cache: Cache, image: str, machine: Machine, report: Report) -> None:
    """Store the latest report of an image on this machine."""
    records.save(cache, records.name_for("verdict", _key(image, machine)), report)


def recall(cache: Cache, image: str, machine: Machine) -> Report:
    """Return the latest report of an image, or an `unverified` report if there is none for these GPUs and driver."""
    return records.load(cache, records.name_for("verdict", _key(image, machine)), Report) or Report("unverified")


def _key(image: str, machine: Machine) -> list[object]:
    return [FORMAT, image, [gpu.name for gpu in machine.gpus], machine.driver]


class _Verification(msgspec.Struct):
    """The report of a full verification, whether or not it passed, and the expectations that it was run with."""

    report: Report
    required: tuple[str, ...] | None
    capabilities: tuple[str, ...]


_AcceptedImports = set[tuple[str, str, bool]]
"""The module and name of each accepted import, and whether it was accepted as an essential import."""


class Passes:
    """The checks that one image has passed on this machine, with one version of envbuild's code and matrix."""

    def __init__(self, cache: Cache, image: str, machine: Machine, fingerprint: str) -> None:
        """`fingerprint` identifies the version of envbuild's code and of the matrix."""
        key = [*_key(image, machine), fingerprint]
        self._cache = cache
        self._verification, self._imports = records.name_for("pass", key), records.name_for("tried", key)

    def record(self, report: Report, expected: Expectations) -> None:
        """Store the result of a full verification, replacing any earlier result."""
        records.save(self._cache, self._verification, _Verification(report, expected.required, expected.capabilities))
        if report.passed:
            self.record_imports(expected.imports)

    def covering(self, expected: Expectations) -> Report | None:
        """Return the last report if it passed everything that is expected now, apart from imports (see `untried`)."""
        last = records.load(self._cache, self._verification, _Verification)
        if not (last and last.report.meets(expected) and set(expected.capabilities) <= set(last.capabilities)):
            return None
        # Without `named`, the lock's required packages must work, and a tolerated package may be one of them.
        return (
            None if expected.required is None and last.required is not None and last.report.tolerated else last.report
        )

    def record_imports(self, imports: Sequence[CodeImport]) -> None:
        """Record that these imports were tried in the image and did not fail verification."""
        new = {(item.module, item.name, essential) for item in imports for essential in (False, item.is_essential)}
        if not new <= (accepted := self._accepted_imports()):
            records.save(self._cache, self._imports, sorted(accepted | new))

    def untried(self, imports: Sequence[CodeImport]) -> tuple[CodeImport, ...]:
        """Return the imports that have not been tried in the image, or that have become essential since then."""
        accepted = self._accepted_imports() if imports else set()
        return tuple(item for item in imports if (item.module, item.name, item.is_essential) not in accepted)

    def _accepted_imports(self) -> _AcceptedImports:
        return records.load(self._cache, self._imports, _AcceptedImports) or set()
