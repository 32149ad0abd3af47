"""Changes as few of a previous lock's Python packages as possible when locking again."""

from collections.abc import Sequence
from dataclasses import replace

from packaging.version import Version

from envbuild.errors import ResolutionError
from envbuild.locking.names import framework_distributions, parse_requirement
from envbuild.locking.previous import PreviousLock
from envbuild.locking.pypi.history import YEAR
from envbuild.locking.pypi.indexes import upload_date
from envbuild.locking.pypi.problem import Problem
from envbuild.locking.pypi.solver import PackageSolver, Solution
from envbuild.model.lock import LockedFile

_MAX_ATTEMPTS = 12


def keep_framework_files(problem: Problem, previous: PreviousLock) -> Problem:
    """Return the frameworks' problem, changed to prefer the previous lock's files.

    If the environment is unchanged, version bounds that exclude those files are dropped. Such bounds come from an
    update of the matrix, which should not move a locked package.
    """
    kept = {name: file for name, file in previous.packages.items() if not file.url}
    problem = replace(problem, kept=kept)
    if not previous.same_environment:
        return problem
    dependencies = kept.keys() - framework_distributions()

    def excludes_kept(text: str) -> bool:
        requirement = parse_requirement(text)
        name, specifier = requirement.name, requirement.specifier
        return name in dependencies and not specifier.contains(kept[name].version, prereleases=True)

    requirements = [parse_requirement(text).name if excludes_kept(text) else text for text in problem.requirements]
    constraints = [text for text in problem.constraints if not excludes_kept(text)]
    return replace(problem, requirements=requirements, constraints=constraints)


def minimize_changes(solution: Solution, solver: PackageSolver) -> list[LockedFile]:
    """Return the files of a solution that changes fewer locked packages than `solution` does, if one can be found.

    uv picks the newest release of a new package and moves whatever conflicts, even if the release before would fit.
    """
    problem, best = solution.problem, solution.files
    for name in _changed(problem, best)[:_MAX_ATTEMPTS]:
        if name not in _changed(problem, best):
            continue
        stricter = problem.with_constraints([f"{name}=={problem.kept[name].version}"])
        try:
            attempt = solver.solve(stricter, find_sources=True)
        except ResolutionError:
            continue
        keeps_more = len(_changed(problem, attempt.files)) < len(_changed(problem, best))
        if keeps_more and not _has_large_downgrade(solution, attempt, problem, solver):
            problem, best = attempt.problem, attempt.files
    return best


def _changed(problem: Problem, files: Sequence[LockedFile]) -> list[str]:
    return [file.name for file in files if problem.kept.get(file.name, file).version != file.version]


def _has_large_downgrade(before: Solution, after: Solution, problem: Problem, solver: PackageSolver) -> bool:
    """Return whether some package is over a year older in `after` than in `before`. Kept files do not count."""
    for file in after.files:
        if problem.kept.get(file.name) == file or before.versions.get(file.name, file.version) == file.version:
            continue
        releases = solver.indexes.releases_of(file.name, problem.routes)
        date_after = upload_date(releases.get(Version(file.version), ()))
        date_before = upload_date(releases.get(Version(before.versions[file.name]), ()))
        if date_after and date_before and date_before - date_after > YEAR:
            return True
    return False
