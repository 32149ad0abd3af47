"""Choosing what to remove from the store and the engine, and removing it."""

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
    seconds: float = math.inf
    size: float = math.inf


@dataclass(frozen=True)
class Item:
    kind: Literal["file", "image"]
    name: str
    key: str
    """A path, or an image's id."""
    used: float
    pieces: dict[str, int]
    """Sizes, by a key that images which share a layer have in common."""
    leftover: bool = False
    """Of a command that was killed. It goes whatever its age."""
    kept_because: str | None = None

    @property
    def size(self) -> int:
        return sum(self.pieces.values())


@dataclass(frozen=True)
class PruneSelection:
    """What `prune` would remove, and what it would keep."""

    root: Path
    going: tuple[Item, ...]
    staying: tuple[Item, ...]
    kept: tuple[tuple[str, str], ...]
    """What would go but for a reason, and the reason."""

    @property
    def freed(self) -> int:
        return _size([*self.going, *self.staying]) - _size(self.staying)


def parse_limits(age: str | None, size: str | None) -> Limits:
    limits = Limits()
    if age is not None:
        if not (found := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(h|d|w)(ours?|ays?|eeks?)?", age.strip().lower())):
            raise BadInput(f"{age!r} is not an age. Give hours, days or weeks, such as 12h, 30d or 8w.")
        limits = replace(limits, seconds=float(found[1]) * _SECONDS[found[2]])
    if size is not None:
        if not (found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([kmgt])(i?)b?|0", size.strip().lower())):
            raise BadInput(f"{size!r} is not a size. Give a number and a unit, such as 500MB or 20GB.")
        unit = (1024 if found[3] else 1000) ** ("kmgt".index(found[2] or "k") + 1)
        limits = replace(limits, size=float(found[1] or 0) * unit)
    return limits


def choose(limits: Limits, services: Services, *, files: bool, images: bool) -> PruneSelection:
    """Choose what to remove of the store's files, of the engine's images, or of both."""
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
            kept.append(("the images", "no engine answers"))
    if not alone:
        return PruneSelection(cache.root, (), (), (("everything", "another envbuild command is at work"),))
    choice = within(limits, items, cache.root)
    return replace(choice, kept=(*kept, *choice.kept))


def within(limits: Limits, items: Iterable[Item], root: Path) -> PruneSelection:
    """Choose what is too old, and then the least recently used until the rest fits."""
    ordered = sorted(items, key=lambda item: (not item.leftover, item.used))
    users: dict[str, int] = {}
    for piece in (piece for item in ordered for piece in item.pieces):
        users[piece] = users.get(piece, 0) + 1
    left, going, staying, kept = _size(ordered), [], [], []
    for item in ordered:
        due = item.leftover or time.time() - item.used >= limits.seconds or left > limits.size
        if due and not item.kept_because:
            going.append(item)
            users |= {piece: users[piece] - 1 for piece in item.pieces}
            left -= sum(size for piece, size in item.pieces.items() if not users[piece])
        else:
            staying.append(item)
            if due and item.kept_because:
                kept.append((item.name, item.kept_because))
    return PruneSelection(root, tuple(going), tuple(staying), tuple(kept))


def remove(choice: PruneSelection, services: Services) -> PruneSelection:
    """Remove what was chosen, and return what went: something may have come into use since."""
    gone: list[Item] = []
    with services.cache.alone() as alone:
        if alone:
            images = [item for item in choice.going if item.kind == "image"]
            images = [item for item in images if uses.last(services.cache, item.key) <= item.used]
            gone = [item for item in choice.going if item.kind == "file"]
            cache_usage.remove(services.cache, [Path(item.key) for item in gone])
            gone += [item for item in images if usage.remove(services.engine, item.key, item.used)]
    spared = [item for item in choice.going if item not in gone]
    kept = (*choice.kept, *((item.name, "it has come into use") for item in spared))
    return PruneSelection(choice.root, tuple(gone), (*choice.staying, *spared), kept)


def _files(cache: Cache) -> Iterator[Item]:
    for path, size, used, leftover in cache_usage.contents(cache):
        name = path.relative_to(cache.root).as_posix()
        yield Item(kind="file", name=name, key=str(path), used=used, pieces={str(path): size}, leftover=leftover)


def _images(services: Services) -> Iterator[Item]:
    for image in usage.images_of_ours(services.engine, services.cache.identity):
        yield Item(
            kind="image",
            name=image.name,
            key=image.id,
            used=max(image.used, uses.last(services.cache, image.id)),
            pieces=image.layers,
            leftover=image.temporary,
            kept_because=image.needed_because,
        )


def _size(items: Iterable[Item]) -> int:
    return sum({piece: size for item in items for piece, size in item.pieces.items()}.values())
