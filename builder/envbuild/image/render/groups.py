"""Dividing the user's wheels among layers, so that a change to one installs few again."""

import zlib
from collections import defaultdict
from collections.abc import Sequence

from envbuild.model.lock import LockedFile

_WORTH_DIVIDING = 2_000_000
_SIZES = {"large": 10_000_000, "medium": 1_000_000, "small": 0}
_GROUPS = {"large": 4, "medium": 4, "small": 8}


def groups_of(wheels: Sequence[LockedFile]) -> dict[str, list[LockedFile]]:
    """The wheels of each layer, by its name, from the bottom.

    A wheel's group depends on nothing but its own name and size. The large ones lie lowest, since an engine unpacks
    every layer above a changed one again.
    """
    if sum(wheel.size for wheel in wheels) < _WORTH_DIVIDING:
        return {"packages": list(wheels)} if wheels else {}
    groups: dict[str, list[LockedFile]] = defaultdict(list)
    for wheel in wheels:
        size = next(name for name, least in _SIZES.items() if wheel.size >= least)
        groups[f"packages-{size}-{zlib.crc32(wheel.name.encode()) % _GROUPS[size] + 1}"].append(wheel)
    return dict(sorted(groups.items()))  # large, medium and small are in alphabetical order


def directory_of(group: str) -> str:
    """Where a build context has a group's wheels. All are below `packages`."""
    return group.replace("-", "/", 1)
