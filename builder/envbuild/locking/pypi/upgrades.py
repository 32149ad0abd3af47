"""Upgrades the packages that uv left at old releases only because a newer release must be built from source.

uv is not allowed to build packages, so it silently backtracks, sometimes by years, until every package has a wheel.
"""

from collections.abc import Collection
from contextlib import suppress
from datetime import date

from packaging.version import Version

from envbuild.errors import ResolutionError
from envbuild.locking.pypi.history import HALF_YEAR, YEAR, ReleaseHistory
from envbuild.locking.pypi.solver import PackageSolver, Solution
from envbuild.locking.pypi.uv import Unsatisfiable
from envbuild.model.lock import LockedFile

_MAX_PACKAGES = 12


def upgrade_outdated(
    solution: Solution,
    solver: PackageSolver,
    history: ReleaseHistory,
    *,
    cutoff: date,
    requested: Collection[str],
    framework_packages: Collection[str],
) -> Solution:
    """Return a solution in which outdated packages are upgraded, where allowing source releases makes that possible.

    `requested` names the packages that the user listed. The `framework_packages` are not upgraded.
    """
    tried = {*framework_packages, *solution.problem.kept}
    for _ in range(_MAX_PACKAGES):
        files = [file for file in solution.files if file.name not in tried and file.from_python_index]
        history.indexes.prefetch([file.name for file in files], history.routes)
        outdated = [
            file
            for file in files
            if history.lag(file, cutoff) > HALF_YEAR or _is_unwanted_prerelease(file, history, cutoff)
        ]
        if not outdated:
            break
        file = min(outdated, key=lambda file: file.name not in requested)
        tried.add(file.name)
        # Upgrading a requested package may downgrade packages that were not requested. No other downgrade is allowed.
        others = [other for other in solution.files if other != file]
        protected = [other for other in others if other.name in requested or file.name not in requested]
        try:
            solution = _upgrade(file, solution, solver, history, cutoff=cutoff, protected=protected) or solution
        except Unsatisfiable as error:
            if not error.explanation.without_wheels:  # declared bounds block every package that the message names
                tried |= error.explanation.words.difference(requested)
        except ResolutionError:
            continue
    return solution


def _is_unwanted_prerelease(file: LockedFile, history: ReleaseHistory, cutoff: date) -> bool:
    """Return whether a file is a pre-release that the user did not ask for, of a package that has final releases."""
    is_requested = file.name in history.user_specifiers and history.user_specifiers[file.name].prereleases
    is_unrequested_prerelease = Version(file.version).is_prerelease and not is_requested
    return is_unrequested_prerelease and bool(history.allowed_releases(file.name, cutoff))


def _upgrade(
    file: LockedFile,
    solution: Solution,
    solver: PackageSolver,
    history: ReleaseHistory,
    *,
    cutoff: date,
    protected: list[LockedFile],
) -> Solution | None:
    """Solve again for a recent release of one package, or else for any later release, without downgrading `protected`.

    Returns None if the upgrade is not worth its side effects. Raises `ResolutionError` if no upgrade is possible.
    """
    allowed = history.allowed_releases(file.name, cutoff)
    newest = max(allowed)
    recent = min(version for version, released in allowed.items() if allowed[newest] - released <= HALF_YEAR)
    floors = [f"{other.name}>={Version(other.version).public}" for other in protected]
    # Compiling often fails, so it is risked only to escape a very old release or a pre-release.
    may_compile = history.lag(file, cutoff) > 2 * YEAR or Version(file.version).is_prerelease

    def solve(bound: str) -> Solution:
        stricter = solution.problem.with_constraints([*floors, f"{file.name}{bound},<={newest},!={file.version}"])
        return solver.solve(stricter, find_sources=True)

    # A pre-release may have a higher version than every final release.
    attempts = [solve(f">{file.version}" if Version(file.version) < newest else f">={recent}")]
    if Version(attempts[0].versions.get(file.name, str(newest))) < recent:
        with suppress(ResolutionError):
            attempts.insert(0, solve(f">={recent}"))
    for attempt in attempts:
        new_files = [other for other in attempt.files if other not in solution.files]
        if any(_is_unwanted_prerelease(other, history, cutoff) for other in new_files):
            continue
        sdists = (solver.indexes.metadata(other) for other in new_files if not other.is_wheel)
        if may_compile or all(sdist.needs.language == "python" for sdist in sdists):
            return attempt.superseding(solution)
    return None
