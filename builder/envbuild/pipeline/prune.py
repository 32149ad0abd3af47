"""Chooses and removes cached files and local images, for `envbuild prune`."""

import math
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from envbuild.cache import usage as cache_usage
from envbuild.cache import uses
from envbuild.cache.content import Cache
from envbuild.errors import BadInput, NoEngine
from envbuild.runtime.engine import usage
from envbuild.services import Services

_SECONDS = {"h": 3600, "d": 86_400, "w": 604_800}


@dataclass(frozen=True)
class Limits:
    """How much may stay: the longest time since last use, in seconds, and the total size, in bytes."""

    seconds: float = math.inf
    size: float = math.inf


@dataclass(frozen=True)
class Item:
    """A cached file or a local image that could be removed."""

    kind: Literal["file", "image"]
    name: str
    key: str
    """The file's path, or the image's id."""
    used: float
    """The time of last use, as a Unix timestamp."""
    parts: dict[str, int]
    """The size of the file, or of each of the image's layers. Images that share a layer use the same key for it."""
    leftover: bool = False
    """Whether a killed command left the item behind. Such an item is removed whatever its age."""
    kept_because: str | None = None
    """The reason why the item must not be removed, if there is one."""

    @property
    def size(self) -> int:
        return sum(self.parts.values())


@dataclass(frozen=True)
class PruneSelection:
    """The items that `prune` would remove, and those that it would keep."""

    root: Path
    to_remove: tuple[Item, ...]
    to_keep: tuple[Item, ...]
    kept: tuple[tuple[str, str], ...]
    """The name of each item that exceeds the limits but cannot be removed, with the reason."""

    @property
    def freed(self) -> int:
        return _size([*self.to_remove, *self.to_keep]) - _size(self.to_keep)


def parse_limits(age: str | None, size: str | None) -> Limits:
    """Parse an age such as `30d` and a size such as `20GB`. None means no limit."""
    limits = Limits()
    if age is not None:
        if not (match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(h|d|w)(ours?|ays?|eeks?)?", age.strip().lower())):
            raise BadInput(f"{age!r} is not an age. Give hours, days or weeks, such as 12h, 30d or 8w.")
        limits = replace(limits, seconds=float(match[1]) * _SECONDS[match[2]])
    if size is not None:
        if not (match := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([kmgt])(i?)b?|0", size.strip().lower())):
            raise BadInput(f"{size!r} is not a size. Give a number and a unit, such as 500MB or 20GB.")
        unit = (1024 if match[3] else 1000) ** ("kmgt".index(match[2] or "k") + 1)
        limits = replace(limits, size=float(match[1] or 0) * unit)
    return limits


def choose(limits: Limits, services: Services, *, files: bool, images: bool) -> PruneSelection:
    """Choose which cached files (if `files` is true) and local images (if `images` is true) to remove."""
    cache = services.cache
    items: list[Item] = []
    kept = []
    with cache.alone() as alone:
        if files:
            items += _files(cache)
    if images:
        try:
            items += _images(services)
        except NoEngine:
            if not files:
                raise
            kept.append(("the images", "no container engine is available"))
    if not alone:
        return PruneSelection(cache.root, (), (), (("everything", "another envbuild command is running"),))
    selection = select(limits, items, cache.root)
    return replace(selection, kept=(*kept, *selection.kept))


def select(limits: Limits, items: Iterable[Item], root: Path) -> PruneSelection:
    """Select the items that are too old, and then the least recently used items until the rest fits the size limit."""
    ordered = sorted(items, key=lambda item: (not item.leftover, item.used))
    users: dict[str, int] = {}
    for part in (part for item in ordered for part in item.parts):
        users[part] = users.get(part, 0) + 1
    remaining, to_remove, to_keep, kept = _size(ordered), [], [], []
    for item in ordered:
        due = item.leftover or time.time() - item.used >= limits.seconds or remaining > limits.size
        if due and not item.kept_because:
            to_remove.append(item)
            users |= {part: users[part] - 1 for part in item.parts}
            remaining -= sum(size for part, size in item.parts.items() if not users[part])
        else:
            to_keep.append(item)
            if due and item.kept_because:
                kept.append((item.name, item.kept_because))
    return PruneSelection(root, tuple(to_remove), tuple(to_keep), tuple(kept))


def remove(selection: PruneSelection, services: Services) -> PruneSelection:
    """Remove the selected items, except any that were used in the meantime, and return what was actually removed."""
    removed: list[Item] = []
    with services.cache.alone() as alone:
        if alone:
            images = [item for item in selection.to_remove if item.kind == "image"]
            images = [item for item in images if uses.last(services.cache, item.key) <= item.used]
            removed = [item for item in selection.to_remove if item.kind == "file"]
            cache_usage.remove(services.cache, [Path(item.key) for item in removed])
            removed += [item for item in images if usage.remove(services.engine, item.key, item.used)]
    spared = [item for item in selection.to_remove if item not in removed]
    kept = (*selection.kept, *((item.name, "it was used in the meantime") for item in spared))
    return PruneSelection(selection.root, tuple(removed), (*selection.to_keep, *spared), kept)


def _files(cache: Cache) -> Iterator[Item]:
    for path, size, used, leftover in cache_usage.contents(cache):
        name = path.relative_to(cache.root).as_posix()
        yield Item(kind="file", name=name, key=str(path), used=used, parts={str(path): size}, leftover=leftover)


def _images(services: Services) -> Iterator[Item]:
    for image in usage.images_of_ours(services.engine, services.cache.identity):
        yield Item(
            kind="image",
            name=image.name,
            key=image.id,
            used=max(image.used, uses.last(services.cache, image.id)),
            parts=image.layers,
            leftover=image.temporary,
            kept_because=image.needed_because,
        )


def _size(items: Iterable[Item]) -> int:
    return sum({part: size for item in items for part, size in item.parts.items()}.values())
