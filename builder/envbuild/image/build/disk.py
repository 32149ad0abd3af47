"""Estimating the disk space that a build needs, in order to fail early if there is not enough."""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from envbuild.errors import DiskFull
from envbuild.image.build.layers import Item
from envbuild.model.image_spec import Archive, BuildStep
from envbuild.model.lock import LockedFile

# Packages grow 1.6 to 3 times when unpacked. The low end is used, since a false error is worse than a late one.
_GROWTH = 1.6


def size_of(item: Item) -> int:
    """Return an item's size in bytes: exact for a download, and a low estimate for a layer."""
    match item:
        case LockedFile():
            return item.size
        case Archive(layout="cuda-links"):
            return 0
        case Archive():
            return int(_GROWTH * sum(file.size for file in item.files))
        case BuildStep():
            return int(_GROWTH * sum(file.size for file in item.inputs.values() if isinstance(file, LockedFile)))
        case _:
            return 0


def check_room(needs: Iterable[tuple[Path, int]]) -> None:
    """Raise `DiskFull` unless each directory has room for its number of bytes.

    The directories may share a disk, and need not exist yet.
    """
    disks: dict[int, list[tuple[Path, int]]] = defaultdict(list)
    for directory, size in needs:
        existing = next(path for path in (directory.absolute(), *directory.absolute().parents) if path.exists())
        disks[existing.stat().st_dev].append((existing, size))
    for on_disk in disks.values():
        needed, free = sum(size for _, size in on_disk), shutil.disk_usage(on_disk[0][0]).free
        if needed > free:
            raise DiskFull(
                f"This needs at least {needed / 1e9:.1f} GB for {' and '.join(str(path) for path, _ in on_disk)}, and "
                f"{free / 1e9:.1f} GB is free there. Free some space (`docker system df` shows the engine's share), "
                "or set ENVBUILD_CACHE to a directory on a larger disk."
            )
