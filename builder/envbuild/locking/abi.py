"""Finding wheels whose binaries were built against a package before it broke its binary interface."""

import re

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from envbuild.cache import packages
from envbuild.cache.answers import recall
from envbuild.locking.indexes import PythonIndexes
from envbuild.matrix.packages import Break
from envbuild.model.lock import LockedFile

_CHUNK = 1 << 22


def is_built_before(change: Break, wheel: LockedFile, indexes: PythonIndexes) -> bool:
    """Whether the wheel requires that package, and its binaries know only its old interface."""
    question = (wheel.sha256, change.name, change.old_mark, change.new_mark, indexes.markers)
    return recall(indexes.cache, "abi", question, bool, lambda: _search(change, wheel, indexes))


def _search(change: Break, wheel: LockedFile, indexes: PythonIndexes) -> bool:
    release = indexes.contents(wheel).release
    needs = [Requirement(text) for text in release.requires] if release else []
    always = [need for need in needs if not need.marker or need.marker.evaluate({**indexes.markers, "extra": ""})]
    if change.name not in [canonicalize_name(need.name) for need in always]:
        return False

    marks = (change.old_mark.encode(), change.new_mark.encode())
    found: set[bytes] = set()
    for info, content in packages.members(indexes.fetch(wheel), wheel.filename):
        if not (content and re.search(r"\.so(\.|$)", info.name)):
            continue
        tail = b""
        while chunk := content.read(_CHUNK):
            window = tail + chunk
            found |= {mark for mark in marks if mark in window}
            tail = window[-max(map(len, marks)) :]
        if marks[1] in found:
            return False
    return bool(found)
