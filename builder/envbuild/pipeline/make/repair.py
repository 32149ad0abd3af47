"""Repairing an image whose packages fail: change its lock, build, verify, and keep what helped."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from envbuild.errors import BuildFailed, NetworkError, ResolutionError
from envbuild.image.build.image_lock import lock_in
from envbuild.locking.remedies import Remedies
from envbuild.model.lock import Lock, Repair
from envbuild.model.report import PackageFault, Report
from envbuild.pipeline import Goal
from envbuild.pipeline.locking import keep_lock, repair_lock
from envbuild.pipeline.make.obtain import Obtained, build_image
from envbuild.pipeline.make.options import MakeOptions
from envbuild.pipeline.make.verification import verify
from envbuild.runtime.engine import usage
from envbuild.services import Services

MOST_BUILDS = 6


class Repaired(NamedTuple):
    image: Obtained
    report: Report
    repairs: tuple[Repair, ...] = ()


def repair(image: Obtained, report: Report, goal: Goal, *, options: MakeOptions, services: Services) -> Repaired:
    """Return an image that passes in place of one that failed; or that one, with a warning that says why."""

    def unrepaired(warning: str) -> Repaired:
        return Repaired(image, replace(report, warnings=(*report.warnings, warning)))

    if all(_is_in_local_code(fault, goal) for fault in report.fatal_faults):
        return Repaired(image, report)
    if reason := _why_not(goal, options, services):
        return unrepaired(reason)
    lock = goal.lock or replace(lock_in(services.engine, image.id), inputs=goal.inputs)
    if not lock.environment.has_stack_of(goal.environment):  # a published stand-in for the request
        return Repaired(image, report)

    first = _Attempt(lock, image.id, report)
    search = _Search(goal, options, services)
    try:
        found = search.run(first)
    except NetworkError as error:
        return unrepaired(f"No repair could be finished. {error.message}")
    if not found:
        tried = "; ".join(map(str, search.built))
        return unrepaired(f"No repair made it work. Tried: {tried}." if tried else "envbuild knows no repair for this.")

    keep_lock(goal, found.lock, services)
    usage.remove(services.engine, first.image)
    if goal.lock_path:
        services.reporter.note(f"Updated {goal.lock_path} with the repairs. Commit it with the project.")
    repairs = tuple(one for one in found.lock.repairs if one not in lock.repairs)
    return Repaired(Obtained(found.image, "built", image.warnings), found.report, repairs)


def _is_in_local_code(fault: PackageFault, goal: Goal) -> bool:
    """Return whether only an edit to a local package can cure a fault."""
    is_of_code = fault.kind in ("import-error", "undefined-symbol", "crash") and fault.about in (None, fault.package)
    return is_of_code and (fault.raised_in or fault.package) in goal.local_directories


def _why_not(goal: Goal, options: MakeOptions, services: Services) -> str | None:
    """Say why the goal's lock must stay, with the command that would change it."""
    if goal.lock and not goal.is_lock_new and not (options.repair and goal.plan):
        if goal.lock_path and goal.plan:
            return f"{goal.lock_path} was left as it is. `envbuild make --repair` tries to repair it."
        if goal.lock_path:
            return f"{goal.lock_path} cannot be repaired. Run `envbuild lock --upgrade`, then `envbuild make --repair`."
        return "The lock was left as it is. Given its request and no lock, `envbuild make` tries repairs."
    return "Without --offline, `envbuild make` tries repairs." if services.offline else None


@dataclass(frozen=True)
class _Attempt:
    lock: Lock
    image: str
    report: Report

    @property
    def faults(self) -> dict[tuple[str | None, ...], PackageFault]:
        """Its fatal faults, by what tells one from another."""
        return {(one.package, one.kind, one.missing, one.raised_in): one for one in self.report.fatal_faults}

    def improves_on(self, earlier: "_Attempt") -> bool:
        """Whether a fault is gone, and no other package or check has broken. An import shows one fault at a time."""
        failing_before = {check.name.partition(".")[0] for check in earlier.report.failures}
        failing_now = {check.name.partition(".")[0] for check in self.report.failures}
        return bool(earlier.faults.keys() - self.faults.keys()) and failing_now <= failing_before


class _Search:
    """Tries repairs one after another, and builds on those that help."""

    def __init__(self, goal: Goal, options: MakeOptions, services: Services) -> None:
        self._goal, self._options, self._services = goal, options, services
        self._considered: set[Repair] = set()
        self.built: list[Repair] = []

    def run(self, first: _Attempt) -> _Attempt | None:
        """Return the first attempt that passes. The images of all others but `first` are removed."""
        best, images = first, set()
        try:
            for _ in range(MOST_BUILDS):
                if not (lock := self._next_lock(best)):
                    break
                if not (attempt := self._try(lock)):
                    continue
                if attempt.report.passed:
                    return attempt
                images.add(attempt.image)
                if attempt.improves_on(best):
                    best = attempt
            return None
        finally:
            for image in images - {first.image}:
                usage.remove(self._services.engine, image)

    def _next_lock(self, best: _Attempt) -> Lock | None:
        """Lock with the likeliest repairs that have not been considered, and that change a file."""
        for repairs in self._proposals(best):
            self._considered.update(repairs)
            with suppress(ResolutionError):
                lock = repair_lock(self._goal, best.lock, repairs, self._services)
                if lock.layers != best.lock.layers:
                    self._services.reporter.note(f"Trying a repair: {'; '.join(map(str, repairs))}.")
                    self.built += repairs
                    return lock
        return None

    def _proposals(self, best: _Attempt) -> Iterator[list[Repair]]:
        """Yield all that is missing at once; then other releases singly, since one may cure several faults."""
        services = self._services
        assert services.sources
        remedies = Remedies(best.lock, services.matrix, services.sources, services.cache)
        faults = best.faults.values()
        if missing := self._new(one for fault in faults for one in remedies.additions(fault)):
            yield missing
        for fault in faults:
            yield from ([one] for one in self._new(remedies.other_releases(fault)))

    def _new(self, repairs: Iterable[Repair]) -> list[Repair]:
        return [one for one in dict.fromkeys(repairs) if one not in self._considered]

    def _try(self, lock: Lock) -> _Attempt | None:
        """Build and verify a lock. Return None if it does not build, as an older source release may not."""
        services = self._services
        try:
            image = build_image(replace(self._goal, lock=lock), services)
        except BuildFailed:
            return None
        return _Attempt(lock, image, verify(image, self._goal, self._options, services))
