"""Ranges joined by "or", which conda and Poetry have and PEP 440 lacks."""

from collections.abc import Sequence
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

_FIRST, _LAST = Version("0"), Version("99999999")
PARTLY_TAKEN = "only the newest of its ranges is taken"


class Union(NamedTuple):
    versions: str
    is_whole: bool
    """False if PEP 440 cannot leave out a gap, so that only the ranges above it are kept."""


class _Range(NamedTuple):
    low: Version
    high: Version
    clauses: tuple[str, ...]
    """With `==1.2.*` written as its two ends."""

    def those(self, *operators: str) -> list[str]:
        return [clause for clause in self.clauses if clause.startswith(operators)]


def any_of(alternatives: Sequence[str]) -> Union:
    """Return one specifier set for several. Whole minors between them are excluded by name."""
    if len(alternatives) == 1:
        return Union(alternatives[0], is_whole=True)
    try:
        ranges = sorted(map(_range, alternatives), key=lambda one: one.high, reverse=True)
    except (InvalidSpecifier, InvalidVersion):
        return Union(alternatives[-1], is_whole=False)

    newest = oldest = ranges[0]
    excluded, is_whole = newest.those("!="), True
    for older in ranges[1:]:
        gap = _minors_between(older, oldest)
        if gap is None:
            is_whole = False
            break
        excluded += [*gap, *older.those("!=")]
        oldest = min(oldest, older, key=lambda one: one.low)
    return Union(",".join([*oldest.those(">"), *newest.those("<"), *excluded]), is_whole)


def _range(text: str) -> _Range:
    clauses = []
    for one in SpecifierSet(text):
        version = one.version.removesuffix(".*")
        release = Version(version).release
        if one.operator == "~=":
            clauses += [f">={version}", f"<{_following(release[:-1])}"]
        elif one.operator == "==":
            clauses += [f">={version}", f"<={version}" if version == one.version else f"<{_following(release)}"]
        else:
            clauses.append(str(one))
    lows = [Version(clause.lstrip(">=")) for clause in clauses if clause.startswith(">")]
    highs = [Version(clause.lstrip("<=")) for clause in clauses if clause.startswith("<")]
    return _Range(max(lows, default=_FIRST), min(highs, default=_LAST), tuple(clauses))


def _following(release: tuple[int, ...]) -> str:
    return ".".join(map(str, [*release[:-1], release[-1] + 1]))


def _minors_between(older: _Range, newer: _Range) -> list[str] | None:
    """Return the clauses that exclude what lies between two ranges, or None if there are none that do."""
    if older.high >= newer.low:
        return []
    start, end = older.high, newer.low
    if older.those("<=") or start.micro or end.micro or start.major != end.major or end.minor - start.minor > 50:
        return None
    return [f"!={start.major}.{minor}.*" for minor in range(start.minor, end.minor)]
