"""Dotted version numbers and ranges of them, as used for releases, CUDA toolkits, drivers and compute capabilities."""

import math
import re
from functools import cache

_NUMBER = r"\d+(?:\.\d+)*"
_SPAN = re.compile(rf"({_NUMBER})(?:(-)({_NUMBER})?)?")


@cache
def numbers(version: str) -> tuple[int, ...]:
    """Return the numbers in a version, as a sort key: `2.15.0.post1` gives (2, 15, 0, 1)."""
    return tuple(map(int, re.findall(r"\d+", version)))


def major(version: str) -> str:
    """Return the first part of a version: `8.1.0.77` gives `8`."""
    return version.partition(".")[0]


def minor(version: str) -> str:
    """Return the first two parts of a version: `8.1.0.77` gives `8.1`."""
    return ".".join(version.split(".")[:2])


def reaches(version: str, floor: str) -> bool:
    """Return whether `version` is `floor` or later. A short version such as `525` counts as the newest `525.x`."""
    return numbers(version) >= numbers(floor)[: len(numbers(version))]


class Span:
    """A range of versions: `2.5-2.11`, `2.5-` or `2.5`. An upper end of `2.11` includes every `2.11.x`."""

    __slots__ = ("_first", "_past", "high", "low")

    def __init__(self, text: str) -> None:
        if not (match := _SPAN.fullmatch(text)):
            raise ValueError(f"{text!r} is not a range such as 2.5-2.11, 2.5- or 2.5")
        self.low: str = match[1]
        self.high: str | None = match[3] if match[2] else match[1]
        self._first, self._past = numbers(self.low), (*numbers(self.high or ""), math.inf)
        if self.ends_before(self.low):
            raise ValueError(f"the range {text} ends before it starts")

    def starts_after(self, version: str) -> bool:
        return numbers(version) < self._first

    def ends_before(self, version: str) -> bool:
        return numbers(version) > self._past

    def __contains__(self, version: str) -> bool:
        return self._first <= numbers(version) < self._past

    def __str__(self) -> str:
        return self.low if self.high == self.low else f"{self.low}-{self.high or ''}"

    def __repr__(self) -> str:
        return f"Span({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Span) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def in_words(self) -> str:
        """Describe the range for a message, such as `2.5 to 2.11`."""
        if self.high is None:
            return f"{self.low} or later"
        return self.low if self.high == self.low else f"{self.low} to {self.high}"
