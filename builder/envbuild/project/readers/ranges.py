"""Combines version ranges joined by "or", which conda and Poetry allow and PEP 440 does not."""

from collections.abc import Sequence
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

_FIRST, _LAST = Version("0"), Version("99999999")
PARTLY_TAKEN = "these version ranges cannot be combined, so only the newest is used"


class CombinedRange(NamedTuple):
    versions: str
    is_whole: bool
    """False if older ranges were dropped, because PEP 440 cannot express the gap between the ranges."""


class _Range(NamedTuple):
    low: Version
    high: Version
    clauses: tuple[str, ...]
    """The range's clauses, with `==1.2.*` rewritten as a lower and an upper bound."""

    def with_operator(self, *operators: str) -> list[str]:
        return [clause for clause in self.clauses if clause.startswith(operators)]


def any_of(alternatives: Sequence[str]) -> CombinedRange:
    """Return one specifier set that covers all the ranges. Minor versions between them are excluded with `!=`."""
    if len(alternatives) == 1:
        return CombinedRange(alternatives[0], is_whole=True)
    try:
        ranges = sorted(map(_range, alternatives), key=lambda candidate: candidate.high, reverse=True)
    except (InvalidSpecifier, InvalidVersion):
        return CombinedRange(alternatives[-1], is_whole=False)

    newest = oldest = ranges[0]
    excluded, is_whole = newest.with_operator("!="), True
    for older in ranges[1:]:
        gap = _minors_between(older, oldest)
        if gap is None:
            is_whole = False
            break
        excluded += [*gap, *older.with_operator("!=")]
        oldest = min(oldest, older, key=lambda candidate: candidate.low)
    return CombinedRange(",".join([*oldest.with_operator(">"), *newest.with_operator("<"), *excluded]), is_whole)


def _range(text: str) -> _Range:
    clauses = []
    for specifier in SpecifierSet(text):
        version = specifier.version.removesuffix(".*")
        release = Version(version).release
        if specifier.operator == "~=":
            clauses += [f">={version}", f"<{_next_release(release[:-1])}"]
        elif specifier.operator == "==":
            clauses += [
                f">={version}",
                f"<={version}" if version == specifier.version else f"<{_next_release(release)}",
            ]
        else:
            clauses.append(str(specifier))
    lows = [Version(clause.lstrip(">=")) for clause in clauses if clause.startswith(">")]
    highs = [Version(clause.lstrip("<=")) for clause in clauses if clause.startswith("<")]
    return _Range(max(lows, default=_FIRST), min(highs, default=_LAST), tuple(clauses))


def _next_release(release: tuple[int, ...]) -> str:
    return ".".join(map(str, [*release[:-1], release[-1] + 1]))


def _minors_between(older: _Range, newer: _Range) -> list[str] | None:
    """Return `!=` clauses for the gap between two ranges, or None if the gap is not a run of whole minor versions."""
    if older.high >= newer.low:
        return []
    start, end = older.high, newer.low
    if (
        older.with_operator("<=")
        or start.micro
        or end.micro
        or start.major != end.major
        or end.minor - start.minor > 50
    ):
        return None
    return [f"!={start.major}.{minor}.*" for minor in range(start.minor, end.minor)]
