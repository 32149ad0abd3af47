"""Building a source release sooner than going back years.

uv may not build, so to do without a source it falls back, unannounced, on whichever old release has wheels throughout.
"""

from collections.abc import Collection
from contextlib import suppress
from datetime import date

from packaging.version import Version

from envbuild.errors import ResolutionError
from envbuild.locking.dates import HALF_YEAR, YEAR, Calendar
from envbuild.locking.solver import PackageSolver, Solution
from envbuild.locking.uv import Unsatisfiable
from envbuild.model.lock import LockedFile

_MOST_PACKAGES = 12


def caught_up(
    solution: Solution,
    solver: PackageSolver,
    calendar: Calendar,
    *,
    era: date,
    listed: Collection[str],
    own: Collection[str],
) -> Solution:
    """The solution with newer releases of those that lag, where sources allow it. `own` are the frameworks'."""
    tried = {*own, *solution.problem.kept}
    for _ in range(_MOST_PACKAGES):
        files = [file for file in solution.files if file.name not in tried and file.from_python_index]
        calendar.indexes.read_pages([file.name for file in files], calendar.routes)
        behind = [
            file for file in files if calendar.lag(file, era) > HALF_YEAR or _is_needless_preview(file, calendar, era)
        ]
        if not behind:
            break
        file = min(behind, key=lambda file: file.name not in listed)
        tried.add(file.name)
        # A package that the user listed may take others back with it. Any other may not.
        fixed = [
            other for other in solution.files if other != file and (other.name in listed or file.name not in listed)
        ]
        try:
            solution = _newer(file, solution, solver, calendar, era=era, fixed=fixed) or solution
        except Unsatisfiable as failure:
            if not failure.explanation.wheelless:  # declared bounds hold it, and the others that they tie it to
                tried |= failure.explanation.words.difference(listed)
        except ResolutionError:
            continue
    return solution


def _is_needless_preview(file: LockedFile, calendar: Calendar, era: date) -> bool:
    """Whether it is a pre-release that nobody asked for, of a package that has final ones."""
    asked = file.name in calendar.wanted and calendar.wanted[file.name].prereleases
    return Version(file.version).is_prerelease and not asked and bool(calendar.admitted(file.name, era))


def _newer(
    file: LockedFile,
    solution: Solution,
    solver: PackageSolver,
    calendar: Calendar,
    *,
    era: date,
    fixed: list[LockedFile],
) -> Solution | None:
    """A solution with a recent release of this package, or else with any later one. Refuses if there is neither."""
    admitted = calendar.admitted(file.name, era)
    newest = max(admitted)
    recent = min(version for version, day in admitted.items() if admitted[newest] - day <= HALF_YEAR)
    floors = [f"{other.name}>={Version(other.version).public}" for other in fixed]
    # A compiler is the likeliest thing to fail, so it takes more to call for one.
    may_compile = calendar.lag(file, era) > 2 * YEAR or Version(file.version).is_prerelease

    def solve(bound: str) -> Solution:
        stricter = solution.problem.constrained([*floors, f"{file.name}{bound},<={newest},!={file.version}"])
        return solver.solve(stricter, find_sources=True)

    # A pre-release may be ahead of every final one.
    attempts = [solve(f">{file.version}" if Version(file.version) < newest else f">={recent}")]
    if Version(attempts[0].versions.get(file.name, str(newest))) < recent:
        with suppress(ResolutionError):
            attempts.insert(0, solve(f">={recent}"))
    for attempt in attempts:
        new = [other for other in attempt.files if other not in solution.files]
        if any(_is_needless_preview(other, calendar, era) for other in new):
            continue
        sources = (solver.indexes.contents(other) for other in new if not other.is_wheel)
        if may_compile or all(source.needs.language == "python" for source in sources):
            return attempt.in_place_of(solution)
    return None
