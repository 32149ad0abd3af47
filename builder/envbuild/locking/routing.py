"""Which index supplies each package, when the user has indexes of their own."""

from collections.abc import Collection

from packaging.utils import canonicalize_name

from envbuild.locking.indexes import PythonIndexes, sdist_in
from envbuild.locking.previous import Previous
from envbuild.locking.problem import USUAL, Routes
from envbuild.locking.solver import PackageSolver
from envbuild.model.lock_spec import UserPackages


def routes_for(
    extras: UserPackages,
    framework: Routes,
    solver: PackageSolver,
    *,
    held: Collection[str],
    usual: Collection[str],
    listed: Collection[str],
    previous: Previous,
) -> Routes:
    """The routes under which no stranger's package on the usual index can take the place of a private one.

    `held` are the frameworks and CUDA, which no index of the user's supplies. `usual` are their dependencies, which
    one does only if it is named for them. `listed` are the packages that the user requires.
    """
    indexes = solver.indexes
    named = {str(canonicalize_name(name)): index for name, index in extras.package_indexes}
    first = list(extras.first_indexes)
    further = [index for index in extras.indexes if index not in first and index not in named.values()]

    only = dict.fromkeys(usual, USUAL) if first else {}
    # A name that was private stays so, even if its index has stopped listing it or PyPI has begun to.
    for name, index in previous.private_indexes.items():
        ahead = first[: first.index(index)] if index in first else first
        if index in (*first, *further) and not any(indexes.releases(other, name) for other in ahead):
            only.setdefault(name, index)
    only |= named
    open_names = sorted(set(listed) - {*only, *held, *framework.only}) if further else []
    indexes.read_pages(open_names, Routes(first=[*first, *further]))
    for name in open_names:
        is_on_first = any(indexes.releases(index, name) for index in first)
        if not is_on_first and (owner := next((one for one in further if _has_own(one, name, indexes)), None)):
            only[name] = owner
    for name in held:
        if first or name in only:
            only[name] = USUAL

    dated = [index for index in first if indexes.gives_upload_times(index)]
    for index in first:
        if index not in dated and indexes.releases(index, "pip"):
            solver.reporter.warn(
                f"{index} mirrors PyPI without upload times, so your packages are the newest that fit, and not those "
                "of the framework's time. Pin those that fail."
            )
    return Routes(only | dict(framework.only), first, further, dated)


def _has_own(index: str, name: str, indexes: PythonIndexes) -> bool:
    """Return whether an index has a usable project that is not a copy of the usual index's project of that name."""
    files = [file for release in indexes.releases(index, name).values() for file in release]
    if not (indexes.best_wheel(files) or sdist_in(files)):
        return False
    public = [file for release in indexes.releases(USUAL, name).values() for file in release]
    hashes = {file.digests.get("sha256") for file in public} - {None}
    if any(file.digests.get("sha256") in hashes for file in files):
        return False
    # Anyone can upload a file of the same name, so names count only on a mirror of PyPI, which may list no hashes.
    shares_a_name = not {file.filename for file in files}.isdisjoint(file.filename for file in public)
    return not (shares_a_name and indexes.releases(index, "pip"))
