"""Estimating when a repository's code was written."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from envbuild.detection.tree import SourceTree
from envbuild.model.location import Location
from envbuild.project.files.git import git

_MAX_COMMITS = 400
_SIGNIFICANT_SHARE, _SIGNIFICANT_LINES = 0.03, 20
"""Commits count as significant once they add up to both this share of the code and this many lines."""
_SAME_WORK = timedelta(days=90)
_YEAR = timedelta(days=365)
_PATHS = ("*.py", "*requirements*.txt", "*environment*.y*ml", "*pyproject.toml")


class CodeDate(NamedTuple):
    """The estimated date of a repository's code, with a phrase that gives the evidence for it."""

    day: date
    evidence: str
    is_certain: bool

    @property
    def warning(self) -> str:
        return f"The code's date, {self.day}, is a guess: {self.evidence}. To set the date, use --as-of."


class _Commit(NamedTuple):
    day: date
    name: str
    lines: int


def date_of_code(tree: SourceTree, lines_of_code: int, cited: tuple[date, Location] | None) -> CodeDate | None:
    """Estimate the code's date from the git history, or else from file timestamps and cited papers."""
    commits = _commits(tree)
    is_shallow = git(tree.root, "rev-parse", "--is-shallow-repository").strip() == "true"
    if commit := _last_significant_change(commits[:-1] if is_shallow else commits, lines_of_code):
        return CodeDate(commit.day, f"the last significant change to the code is commit {commit.name}", is_certain=True)

    latest = _latest_possible(tree, commits)
    if cited and (not latest or cited[0] + _YEAR < latest.day):
        evidence = f"{cited[1]} cites a paper from that time, and git has no better information"
        return CodeDate(cited[0], evidence, is_certain=False)
    return latest


def _last_significant_change(commits: list[_Commit], lines_of_code: int) -> _Commit | None:
    """Return the newest commit that is more than a small fix, such as a corrected typo."""
    enough = min(max(_SIGNIFICANT_LINES, _SIGNIFICANT_SHARE * lines_of_code), sum(commit.lines for commit in commits))
    if not enough:
        return None
    changed = 0
    for index, commit in enumerate(commits):
        changed += commit.lines
        if changed >= enough:
            # Small commits that follow soon are a part of the same work.
            return next(later for later in commits[: index + 1] if later.day - commit.day <= _SAME_WORK)
    return None


def _latest_possible(tree: SourceTree, commits: list[_Commit]) -> CodeDate | None:
    """Return an upper bound for the code's date, from the oldest known commit or from file timestamps."""
    if commits:
        return CodeDate(commits[-1].day, "the git history starts there, but the code may be older", is_certain=False)
    days = [_date_of(path.stat().st_mtime) for path in tree.sources]
    # Ignore the timestamps of a fresh copy (today), of some archives (1980), and of a few recently edited files.
    old = [day for day in days if day < date.today() - _SAME_WORK]
    if old and 2 * len(old) >= len(days) and (day := max(old)) > date(2010, 1, 1):
        return CodeDate(day, "there is no git history, and the files have that date", is_certain=False)
    return None


def _commits(tree: SourceTree) -> list[_Commit]:
    """Return the commits that changed the code or its dependency files, newest first, leaving out those by bots."""
    options = ["--no-merges", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-color", "--numstat"]
    # In a repository that has scripts, a notebook is usually a demonstration that was added later.
    paths = (*_PATHS, "*.ipynb") if tree.has_only_notebooks else _PATHS
    log = git(tree.root, "log", f"-{_MAX_COMMITS}", *options, "--format=%x00%at %h %an", "--", *paths)
    commits = []
    for record in log.split("\0")[1:]:
        if (head := re.match(r"(\d{1,10}) (\w+) (.*)", record)) and "[bot]" not in head[3]:
            lines = sum(int(added) for added in re.findall(r"\n(\d+)\t", record))
            commits.append(_Commit(min(_date_of(int(head[1])), date.today()), head[2], lines))
    return sorted(commits, key=lambda commit: commit.day, reverse=True)


def _date_of(timestamp: float) -> date:
    return datetime.fromtimestamp(timestamp, UTC).date()
