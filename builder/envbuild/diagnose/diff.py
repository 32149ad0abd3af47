"""Compares two locks or images."""

from pathlib import Path
from typing import NamedTuple

from envbuild.image.build.image_lock import lock_in
from envbuild.image.render import render
from envbuild.model import lockfile
from envbuild.model.lock import LOCK_FILE, Lock
from envbuild.model.lock_diff import Change, changes, environment_changes
from envbuild.runtime.engine import images
from envbuild.services import Services


class ComparedImage(NamedTuple):
    """One side of a comparison: a lock, and its layers if the lock came from an image."""

    lock: Lock
    layers: dict[str, str] | None = None
    """The digest of each layer, by layer name. None for a lock file."""


class Difference(NamedTuple):
    """The differences between two locks or images."""

    environment: list[Change]
    packages: list[Change]
    layers: list[str] | None
    """The names of the layers that differ. None unless both sides are images."""

    @property
    def same(self) -> bool:
        return not (self.environment or self.packages or self.layers)


def compare(old: ComparedImage, new: ComparedImage) -> Difference:
    differing = None
    if old.layers is not None and new.layers is not None:
        differing = [name for name in old.layers | new.layers if old.layers.get(name) != new.layers.get(name)]
    return Difference(environment_changes(old.lock, new.lock), changes(old.lock, new.lock), differing)


def contents_of(given: str, directory: Path, services: Services) -> ComparedImage:
    """Read a lock file, a directory that holds envbuild.lock, or a local image.

    A relative path in `given` starts from `directory`.
    """
    path = directory / given
    if path.is_dir():
        return ComparedImage(lockfile.read(path / LOCK_FILE))
    if path.exists() or path.suffix == ".lock":
        return ComparedImage(lockfile.read(path))

    lock = lock_in(services.engine, given)
    digests = images.require_layers(images.inspect(services.engine, given))
    names = [] if lock.base else _recorded_names(given, services) or [layer.name for layer in render(lock).layers]
    names += [f"layer {number + 1}" for number in range(len(names), len(digests))]
    return ComparedImage(lock, dict(zip(names, digests, strict=False)))


def _recorded_names(image: str, services: Services) -> list[str]:
    """Return the layer names in an image's history. The lock alone does not say which wheels got their own layer."""
    lines = [str(line.get("CreatedBy")) for line in reversed(images.history(services.engine, image))]
    names = [line.removeprefix("envbuild: ") for line in lines if line.startswith("envbuild: ")]
    return [*names, "lock"] if names else []
