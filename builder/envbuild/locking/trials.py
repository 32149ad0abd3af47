"""Checks whether packages could be locked, without making a lock or starting a container."""

from collections.abc import Iterable
from dataclasses import replace

from envbuild.cache.content import Cache
from envbuild.locking.debian.packages import DebianPackages
from envbuild.locking.direct import parse_direct_reference
from envbuild.locking.previous import PreviousLock
from envbuild.locking.pypi.indexes import PythonIndexes
from envbuild.locking.pypi.packages import NeedsOtherPython, PythonPackages
from envbuild.locking.pypi.solver import PackageSolver
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.system import BaseSystem
from envbuild.matrix import Matrix
from envbuild.model.lock_spec import LockSpec
from envbuild.model.platform import Platform


def can_lock(lock_spec: LockSpec, sources: Sources, cache: Cache, matrix: Matrix) -> bool:
    """Return whether a lock spec's Python packages can be locked without falling back to outdated releases."""
    selection = _python_packages(lock_spec, sources, cache, matrix).try_choose()
    return selection is not None and not selection.outdated


def try_packages(
    lock_spec: LockSpec, sources: Sources, cache: Cache, matrix: Matrix, others: Iterable[LockSpec]
) -> str:
    """Return the Python version on which a lock spec's packages can be locked, or raise the error that locking would.

    `others` holds the same request for other Python versions. Requirements that are URLs are skipped, so that nothing
    is fetched from a server that an untrusted project names.
    """
    try:
        _python_packages(_without_urls(lock_spec), sources, cache, matrix).choose(others=map(_without_urls, others))
    except NeedsOtherPython as switch:
        return switch.lock_spec.environment.python
    return lock_spec.environment.python


def missing_from_debian(names: Iterable[str], sources: Sources, platform: Platform) -> list[str]:
    """Return the package names that the platform's Debian release does not have."""
    index = DebianPackages(platform, sources, BaseSystem()).index
    return [name for name in names if name not in index]


def _python_packages(lock_spec: LockSpec, sources: Sources, cache: Cache, matrix: Matrix) -> PythonPackages:
    environment = lock_spec.environment
    solver = PackageSolver(PythonIndexes(environment.python, environment.platform, sources, cache))
    return PythonPackages(lock_spec, solver, matrix=matrix, previous=PreviousLock(None, lock_spec, BaseSystem()))


def _without_urls(lock_spec: LockSpec) -> LockSpec:
    packages = tuple(text for text in lock_spec.user_packages.packages if not parse_direct_reference(text))
    return replace(lock_spec, user_packages=replace(lock_spec.user_packages, packages=packages, hashes=()))
