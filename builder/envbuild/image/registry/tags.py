"""Successor tags, which stand in for a moving tag in a repository whose tags are immutable.

Such a repository refuses to point a tag at another manifest. envbuild then writes `TAG--2`, `TAG--3` and so on, and
reads the one with the highest number. This is part of the stored format.
"""

import re
from collections.abc import Iterable

_STEM = 120  # a tag may have 128 characters


def successor(tag: str, number: int) -> str:
    """Return the name of a tag's successor. Number 1 is the tag itself."""
    return tag if number == 1 else f"{tag[:_STEM]}--{number}"


def number_of(name: str, tag: str) -> int:
    """Return the number of the successor of `tag` that has this name, or 0 if the name is not a successor."""
    if name == tag:
        return 1
    stem, _, number = name.rpartition("--")
    return int(number) if stem == tag[:_STEM] and re.fullmatch(r"[1-9]\d{0,5}", number) else 0


def highest(names: Iterable[str], tag: str) -> int:
    """Return the number of the tag's last successor among these names, or 1 if there is none."""
    return max([1, *(number_of(name, tag) for name in names if name.startswith(tag[:_STEM]))])
