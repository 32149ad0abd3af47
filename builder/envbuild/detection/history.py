"""When a repository's code was written."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from envbuild.detection.tree import Tree
from envbuild.model.location import Location
from envbuild.project.files.git import git

_MOST_COMMITS = 400
_REAL_SHARE, _REAL_LINES = 0.03, 20
"""Commits that together change less of the code than either are touches, such as a fixed typo."""
_SAME_WORK = timedelta(days=90)
_YEAR = timedelta(days=365)
_PATHS = ("*.py", "*requirements*.txt", "*environment*.y*ml", "*pyproject.toml")


class Written(NamedTuple):
    day: date
    evidence: str
    is_sure: bool

    @property
    def doubt(self) -> str:
        return f"The code's date, {self.day}, is a guess: {self.evidence}. --as-of gives another."


class _Commit(NamedTuple):
    day: date
    name: str
    lines: int


def when_written(tree: Tree, lines_of_code: int, cited: tuple[date, Location] | None) -> Written | None:
    """Date the code by its history; failing that, by its files' times and the papers that it cites."""
    commits = _commits(tree)
    is_cut = git(tree.root, "rev-parse", "--is-shallow-repository").strip() == "true"
    if commit := _last_real_change(commits[:-1] if is_cut else commits, lines_of_code):
        return Written(commit.day, f"the code last really changed then, in commit {commit.name}", is_sure=True)

    latest = _latest_possible(tree, commits)
    if cited and (not latest or cited[0] + _YEAR < latest.day):
        return Written(cited[0], f"{cited[1]} cites a paper of that time, and no history says more", is_sure=False)
    return latest


def _last_real_change(commits: list[_Commit], lines_of_code: int) -> _Commit | None:
    enough = min(max(_REAL_LINES, _REAL_SHARE * lines_of_code), sum(commit.lines for commit in commits))
    if not enough:
        return None
    changed = 0
    for at, commit in enumerate(commits):
        changed += commit.lines
        if changed >= enough:
            # Small commits that follow soon are a part of the same work.
            return next(later for later in commits[: at + 1] if later.day - commit.day <= _SAME_WORK)
    return None


def _latest_possible(tree: Tree, commits: list[_Commit]) -> Written | None:
    if commits:
        return Written(commits[-1].day, "the history is cut off there, so the code may be older", is_sure=False)
    days = [_day(path.stat().st_mtime) for path in tree.sources]
    # A fresh copy has today's times, and some archives have those of 1980. An edit to a few files changes no date.
    old = [day for day in days if day < date.today() - _SAME_WORK]
    if old and 2 * len(old) >= len(days) and (day := max(old)) > date(2010, 1, 1):
        return Written(day, "there is no git history, and the files have that date", is_sure=False)
    return None


def _commits(tree: Tree) -> list[_Commit]:
    """Return people's commits to the code and its dependencies, the newest first."""
    options = ["--no-merges", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-color", "--numstat"]
    # Beside scripts, a notebook is most often a demonstration that came later.
    paths = (*_PATHS, "*.ipynb") if tree.has_only_notebooks else _PATHS
    log = git(tree.root, "log", f"-{_MOST_COMMITS}", *options, "--format=%x00%at %h %an", "--", *paths)
    commits = []
    for record in log.split("\0")[1:]:
        if (head := re.match(r"(\d{1,10}) (\w+) (.*)", record)) and "[bot]" not in head[3]:
            lines = sum(int(added) for added in re.findall(r"\n(\d+)\t", record))
            commits.append(_Commit(min(_day(int(head[1])), date.today()), head[2], lines))
    return sorted(commits, key=lambda commit: commit.day, reverse=True)


def _day(timestamp: float) -> date:
    return datetime.fromtimestamp(timestamp, UTC).date()
