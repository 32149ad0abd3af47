"""Repairing an image whose packages fail: change the lock, build and verify again, and keep the changes that help."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from envbuild.errors import BuildFailed, NetworkError, ResolutionError
from envbuild.image.build.image_lock import lock_in
from envbuild.locking.remedies import RepairFinder
from envbuild.model import lockfile
from envbuild.model.lock import Lock, Repair
from envbuild.model.plan import Plan
from envbuild.model.report import PackageFault
from envbuild.pipeline.image import Image, MakeSettings
from envbuild.pipeline.lock import attach_lock, lock_with_repairs
from envbuild.pipeline.lock_cache import cache_lock
from envbuild.pipeline.lock_inputs import input_lines
from envbuild.pipeline.obtain import build_from_lock
from envbuild.pipeline.query import ImageQuery
from envbuild.pipeline.resolution import Locked, Resolution
from envbuild.pipeline.verify import run_checks
from envbuild.runtime.engine import usage

MAX_BUILDS = 6


def repair(image: Image, query: ImageQuery, settings: MakeSettings) -> Image:
    """Return a repaired image that passes. If there is none, return the failed image with a warning that says why."""
    resolution, project, services = query.resolution, query.resolution.project, query.services

    def unrepaired(warning: str) -> Image:
        return replace(image, report=replace(image.report, warnings=(*image.report.warnings, warning)))

    if all(_is_in_local_code(fault, resolution) for fault in image.report.fatal_faults):
        return image
    if reason := _why_lock_must_stay(resolution, settings):
        return unrepaired(reason)
    if not image.environment.has_stack_of(resolution.environment):  # it is a published substitute
        return image
    locked = resolution
    if not isinstance(locked, Locked):
        locked = attach_lock(locked, image.built_from or lock_in(services.engine, image.id))
    if project.lock_path and project.dependencies and not locked.lock.inputs:  # the repaired lock will record them
        locked = replace(locked, lock=replace(locked.lock, inputs=input_lines(project.options, project.dependencies)))
    assert locked.plan and resolution.plan

    search = _RepairSearch(locked.plan, query, settings)
    try:
        found = search.run(_Attempt(locked.lock, image))
    except NetworkError as error:
        return unrepaired(f"No repair could be finished. {error.message}")
    if not found:
        tried = "; ".join(map(str, search.tried))
        return unrepaired(f"No repair made it work. Tried: {tried}." if tried else "envbuild knows no repair for this.")

    cache_lock(found.lock, resolution.plan, resolution.previous, services.cache)
    if path := project.lock_path:
        lockfile.write(found.lock, path)
        services.reporter.note(f"Updated {path} with the repairs. Commit it with the project.")
    usage.remove(services.engine, image.id)
    repairs = tuple(change for change in found.lock.repairs if change not in locked.lock.repairs)
    if isinstance(resolution, Locked):
        resolution = replace(resolution, lock=found.lock)
    return replace(found.image, resolution=resolution, warnings=image.warnings, repairs=repairs)


def _is_in_local_code(fault: PackageFault, resolution: Resolution) -> bool:
    """Return whether the fault can only be fixed by editing a local package."""
    is_in_code = fault.kind in ("import-error", "undefined-symbol", "crash") and fault.about in (None, fault.package)
    return is_in_code and (fault.raised_in or fault.package) in resolution.local_packages


def _why_lock_must_stay(resolution: Resolution, settings: MakeSettings) -> str | None:
    """Return a warning that tells the user how to allow repairs, or None if they are allowed."""
    path = resolution.project.lock_path
    if isinstance(resolution, Locked) and not (resolution.plan and (resolution.is_new or settings.repair)):
        if path and resolution.plan:
            return f"{path} was left as it is. `envbuild make --repair` tries to repair it."
        if path:
            return f"{path} cannot be repaired. Run `envbuild lock --upgrade`, then `envbuild make --repair`."
        return "The lock was left as it is. To try repairs, run `envbuild make` with the same request and no --lock."
    return "Without --offline, `envbuild make` tries repairs." if resolution.project.services.offline else None


@dataclass(frozen=True)
class _Attempt:
    lock: Lock
    image: Image

    @property
    def faults(self) -> dict[tuple[str | None, ...], PackageFault]:
        """The image's fatal faults, keyed by the fields that identify the same fault in another image."""
        faults = self.image.report.fatal_faults
        return {(fault.package, fault.kind, fault.missing, fault.raised_in): fault for fault in faults}

    @property
    def failing(self) -> set[str]:
        """The names of the packages and general checks that fail."""
        return {check.name.partition(".")[0] for check in self.image.report.failures}

    def improves_on(self, earlier: "_Attempt") -> bool:
        """Return whether a fault is gone and nothing else has broken. Fixing one import error often reveals another."""
        return bool(earlier.faults.keys() - self.faults.keys()) and self.failing <= earlier.failing


class _RepairSearch:
    """Tries repairs one after another, and keeps each that helps as the starting point for the next."""

    def __init__(self, plan: Plan, query: ImageQuery, settings: MakeSettings) -> None:
        self._plan, self._query, self._settings, self._services = plan, query, settings, query.services
        self._considered: set[Repair] = set()
        self.tried: list[Repair] = []

    def run(self, first: _Attempt) -> _Attempt | None:
        """Return the first attempt that passes, and remove the images of the attempts that failed."""
        best, failed_images = first, set()
        try:
            for _ in range(MAX_BUILDS):
                if not (lock := self._next_lock(best)):
                    break
                if not (attempt := self._try(lock)):
                    continue
                if attempt.image.report.passed:
                    return attempt
                failed_images.add(attempt.image.id)
                if attempt.improves_on(best):
                    best = attempt
            return None
        finally:
            for image_id in failed_images - {first.image.id}:
                usage.remove(self._services.engine, image_id)

    def _next_lock(self, best: _Attempt) -> Lock | None:
        """Lock with the most promising repairs that have not been considered yet and that change a file."""
        for repairs in self._proposals(best):
            self._considered.update(repairs)
            with suppress(ResolutionError):
                lock = lock_with_repairs(self._plan, best.lock, repairs, self._services)
                if lock.layers != best.lock.layers:
                    self._services.reporter.note(f"Trying a repair: {'; '.join(map(str, repairs))}.")
                    self.tried += repairs
                    return lock
        return None

    def _proposals(self, best: _Attempt) -> Iterator[list[Repair]]:
        """Yield all missing packages together, then version changes singly, since one may fix several faults."""
        services = self._services
        remedies = RepairFinder(best.lock, services.matrix, services.online_sources, services.cache)
        faults = best.faults.values()
        if missing := self._unconsidered(addition for fault in faults for addition in remedies.additions(fault)):
            yield missing
        for fault in faults:
            yield from ([change] for change in self._unconsidered(remedies.other_releases(fault)))

    def _unconsidered(self, repairs: Iterable[Repair]) -> list[Repair]:
        return [change for change in dict.fromkeys(repairs) if change not in self._considered]

    def _try(self, lock: Lock) -> _Attempt | None:
        """Build and verify a lock. Return None if it fails to build, which is common for old source releases."""
        try:
            image = build_from_lock(lock, self._query)
        except BuildFailed:
            return None
        return _Attempt(lock, run_checks(image, self._settings))
