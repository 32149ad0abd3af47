"""Moving as few of an earlier lock's Python packages as the new ones allow."""

from collections.abc import Sequence

from packaging.version import Version

from envbuild.errors import ResolutionError
from envbuild.locking.dates import YEAR
from envbuild.locking.indexes import upload_day
from envbuild.locking.problem import Problem
from envbuild.locking.solver import PackageSolver
from envbuild.model.lock import LockedFile

_MOST_ATTEMPTS = 12


def with_fewest_moves(problem: Problem, files: list[LockedFile], solver: PackageSolver) -> list[LockedFile]:
    """A solution that keeps more of the earlier lock than `files` does, if there is one.

    uv takes the newest release of a new package and moves what is in its way, though the release before might fit.
    """
    best = files
    for name in _moved(problem, files)[:_MOST_ATTEMPTS]:
        if name not in _moved(problem, best):
            continue
        stricter = problem.constrained([f"{name}=={problem.kept[name].version}"])
        try:
            attempt = solver.solve(stricter, find_sources=True)
        except ResolutionError:
            continue
        keeps_more = len(_moved(problem, attempt.files)) < len(_moved(problem, best))
        if keeps_more and not _goes_back(files, attempt.files, problem, solver):
            problem, best = attempt.problem, attempt.files
    return best


def _moved(problem: Problem, files: Sequence[LockedFile]) -> list[str]:
    return [file.name for file in files if problem.kept.get(file.name, file).version != file.version]


def _goes_back(
    before: Sequence[LockedFile], after: Sequence[LockedFile], problem: Problem, solver: PackageSolver
) -> bool:
    """Whether a package that is not as it was kept is much older `after`."""
    versions = {file.name: file.version for file in before}
    for file in after:
        if problem.kept.get(file.name) == file or versions.get(file.name, file.version) == file.version:
            continue
        releases = solver.indexes.releases_of(file.name, problem.routes)
        old = upload_day(releases.get(Version(file.version), ()))
        new = upload_day(releases.get(Version(versions[file.name]), ()))
        if old and new and new - old > YEAR:
            return True
    return False
