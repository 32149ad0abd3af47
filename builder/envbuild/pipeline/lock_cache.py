"""The most recent lock of each plan, kept in the cache for offline builds and for options on top of a project."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from envbuild.cache.content import Cache
from envbuild.errors import InvalidLock
from envbuild.model import lockfile
from envbuild.model.lock import Lock, covers
from envbuild.model.plan import Plan
from envbuild.pipeline.resolution import Planned
from envbuild.resolver.fallbacks import on_python


def cache_lock(lock: Lock, plan: Plan, previous: Lock | None, cache: Cache) -> None:
    """Cache a lock for the plan. If the lock has another Python, cache it for the plan with that Python too."""
    text = lockfile.dumps(replace(lock, inputs=())).encode()
    for digest in {lockfile.spec_digest(plan.lock_spec), lock.spec_digest}:
        cache.put([text], _name(digest, previous, other_python=digest != lock.spec_digest))


def cached_lock(planned: Planned) -> Lock | None:
    """Return the plan's cached lock, unless it was compiled for other GPUs or pins outdated commits."""
    lock = cached_lock_for_other_python(planned) or _read(planned, other_python=False)
    if not lock or not covers(lock.architectures, planned.plan.lock_spec.architectures):
        return None
    return lock if planned.urls.ids <= lock.url_contents else None


def cached_lock_for_other_python(planned: Planned) -> Lock | None:
    """Return the plan's cached lock if its packages needed another Python, and the options allow that Python."""
    lock = _read(planned, other_python=True)
    return lock if lock and on_python(planned.plan, lock.environment.python, planned.project.services.matrix) else None


def read_if_valid(path: Path) -> Lock | None:
    """Read a lock file, or return None if it is missing or invalid."""
    with suppress(FileNotFoundError, InvalidLock):
        return lockfile.read(path)
    return None


def _read(planned: Planned, *, other_python: bool) -> Lock | None:
    name = _name(lockfile.spec_digest(planned.plan.lock_spec), planned.previous, other_python=other_python)
    path = planned.project.services.cache.named(name)
    return read_if_valid(path) if path else None


def _name(spec_digest: str, previous: Lock | None, *, other_python: bool) -> str:
    """Return the name of a cached lock. These names are part of the cache format."""
    digest = lockfile.sha256(f"{spec_digest} {lockfile.digest(previous)}".encode()) if previous else spec_digest
    return f"moved-lock-{digest}" if other_python else f"lock-{digest}"
