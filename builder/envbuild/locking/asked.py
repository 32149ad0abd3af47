"""Recording in a lock what the user asked for."""

from dataclasses import replace

from envbuild.model.lock import Lock
from envbuild.model.lock_spec import LockSpec


def record_asked(lock: Lock, lock_spec: LockSpec) -> Lock:
    """Return the lock with the packages that the user named, those that a file only lists, and the user's date."""
    named = lock.packages_for(lock_spec.named)
    listed = (
        lock.packages_for(
            [*lock_spec.user_packages.packages, *(package.name for package in lock_spec.user_packages.local_packages)]
        )
        - named
    )
    return replace(lock, required=tuple(sorted(named)), optional=tuple(sorted(listed)), as_of=lock_spec.asked_as_of)
