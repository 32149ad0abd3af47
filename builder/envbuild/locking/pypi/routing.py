"""Decides which index supplies each package, when the user has added indexes of their own."""

from collections.abc import Collection

from packaging.utils import canonicalize_name

from envbuild.locking.previous import PreviousLock
from envbuild.locking.pypi.indexes import PythonIndexes, find_sdist
from envbuild.locking.pypi.problem import PYPI, IndexRoutes
from envbuild.locking.pypi.solver import PackageSolver
from envbuild.model.lock_spec import UserPackages


def choose_routes(
    user_packages: UserPackages,
    framework_routes: IndexRoutes,
    solver: PackageSolver,
    *,
    fixed: Collection[str],
    framework_dependencies: Collection[str],
    requested: Collection[str],
    previous: PreviousLock,
) -> IndexRoutes:
    """Return routes that prevent dependency confusion, in which a package on PyPI replaces a private package.

    `fixed` names the frameworks and CUDA, which never come from the user's indexes. `framework_dependencies` come from
    such an index only if the user assigns them to it. `requested` names the packages that the user listed.
    """
    indexes = solver.indexes
    assigned = {str(canonicalize_name(name)): index for name, index in user_packages.package_indexes}
    before = list(user_packages.first_indexes)
    after = [index for index in user_packages.indexes if index not in before and index not in assigned.values()]

    exclusive = dict.fromkeys(framework_dependencies, PYPI) if before else {}
    # A package that was private stays private, even if its index no longer lists it or PyPI now does.
    for name, index in previous.private_indexes.items():
        ahead = before[: before.index(index)] if index in before else before
        if index in (*before, *after) and not any(indexes.releases(other, name) for other in ahead):
            exclusive.setdefault(name, index)
    exclusive |= assigned
    undecided = sorted(set(requested) - {*exclusive, *fixed, *framework_routes.exclusive}) if after else []
    indexes.prefetch(undecided, IndexRoutes(before_pypi=[*before, *after]))
    for name in undecided:
        if any(indexes.releases(index, name) for index in before):
            continue
        if owner := next((index for index in after if _has_private_project(index, name, indexes)), None):
            exclusive[name] = owner
    for name in fixed:
        if before or name in exclusive:
            exclusive[name] = PYPI

    dated = [index for index in before if indexes.has_upload_times(index)]
    for index in before:
        if index not in dated and indexes.releases(index, "pip"):
            solver.reporter.warn(
                f"{index} mirrors PyPI without upload times, so your packages get their newest allowed versions, which "
                "may be too new for the framework. If a package fails, pin it to an older version."
            )
    return IndexRoutes(exclusive | dict(framework_routes.exclusive), before, after, dated)


def _has_private_project(index: str, name: str, indexes: PythonIndexes) -> bool:
    """Return whether an index has an installable project that is not a copy of PyPI's project of the same name."""
    files = [file for release in indexes.releases(index, name).values() for file in release]
    if not (indexes.best_wheel(files) or find_sdist(files)):
        return False
    public = [file for release in indexes.releases(PYPI, name).values() for file in release]
    hashes = {file.digests.get("sha256") for file in public} - {None}
    if any(file.digests.get("sha256") in hashes for file in files):
        return False
    # Anyone can upload a file of the same name to PyPI, so names count only on a full mirror, which may list no hashes.
    shares_a_name = not {file.filename for file in files}.isdisjoint(file.filename for file in public)
    return not (shares_a_name and indexes.releases(index, "pip"))
