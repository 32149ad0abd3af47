"""Turns a lock spec into a lock, which lists the exact files that make up an image.

`locker` coordinates the work. `pypi`, `conda`, `debian` and `git` each handle one kind of package, and `sources` talks
to the servers. `previous` decides what to keep from an existing lock. `source_builds` plans the packages that must be
compiled, and `remedies` proposes changes to a lock whose image failed its checks.
"""

from envbuild.locking.locker import lock
from envbuild.locking.system import DEFAULT_BASE, BaseSystem
from envbuild.locking.trials import can_lock, missing_from_debian, try_packages

__all__ = ["DEFAULT_BASE", "BaseSystem", "can_lock", "lock", "missing_from_debian", "try_packages"]
