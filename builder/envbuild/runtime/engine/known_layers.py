"""Which layers an engine need not be sent."""

import threading
from collections.abc import Iterable, Sequence, Set
from functools import cached_property
from typing import NamedTuple

import docker
from docker.utils import version_lt

from envbuild.model import labels
from envbuild.runtime.engine import containerd, images
from envbuild.runtime.engine.client import describe


class Held(NamedTuple):
    """What the engine need not be sent of an image."""

    layers: int = 0
    """How many it has unpacked, from the bottom."""
    blobs: Sequence[containerd.Blob] = ()
    """Those layers in containerd's store."""
    loose: Set[str] = frozenset()
    """The digests of all blobs that containerd's store holds, which it can unpack on any other layers."""


class KnownLayers:
    """The layers of our images. The engine is asked once, since each answer takes longer than a small load."""

    def __init__(self, engine: docker.APIClient) -> None:
        self._engine, self._guard = engine, threading.Lock()

    @cached_property
    def is_containerd(self) -> bool:
        return containerd.is_cache_of(describe(self._engine))

    @property
    def wants_every_layer(self) -> bool:
        """Whether the engine must also be sent the layers that it has."""
        return version_lt(self._engine.api_version, containerd.ANNOTATED_FROM) and self.is_containerd

    def of(self, digests: Sequence[str]) -> Held:
        """What is held of an image with these layers."""
        most = Held()
        with self._guard:
            for layers, all_blobs in self._images:
                shared = _common_length(digests, layers)
                blobs = all_blobs[:shared]
                if (count := len(blobs) if self.is_containerd else shared) > most.layers:
                    most = Held(count, blobs)
            return most._replace(loose={blob["digest"] for _, blobs in self._images for blob in blobs})

    def add(self, digests: Sequence[str], blobs: Sequence[containerd.Blob]) -> None:
        """Note an image that has just been loaded."""
        if not self.wants_every_layer:
            with self._guard:
                self._images.append((digests, blobs))

    def include(self, image: str) -> None:
        """Note the layers of an image that another is about to be built on."""
        with self._guard:
            self._images.extend(self._inspect([image]))

    @property
    def blobs(self) -> Set[str]:
        """The digests of the blobs that containerd's store is known to hold."""
        return self.of([]).loose

    @cached_property
    def _images(self) -> list[tuple[Sequence[str], Sequence[containerd.Blob]]]:
        """The layers of the newest image of each lock, and of the temporary images.

        Each edit of a project leaves one more image of its lock, which differs only in the project's own layers.
        """
        newest: dict[str, str] = {}
        found = images.labelled(self._engine, labels.FORMAT)
        for image in sorted(found, key=lambda image: bool(found[image].get(labels.CARRIES))):
            newest.setdefault(found[image].get(labels.LOCK, image), image)
        return self._inspect(newest.values())

    def _inspect(self, ids: Iterable[str]) -> list[tuple[Sequence[str], Sequence[containerd.Blob]]]:
        inspected = filter(None, (images.inspect_if_readable(self._engine, image) for image in ids))
        return [
            (images.layers_of(about), containerd.blobs_of(about)) for about in inspected if images.is_complete(about)
        ]


def _common_length(ours: Sequence[str], theirs: Sequence[str]) -> int:
    count = 0
    for one, other in zip(ours, theirs, strict=False):
        if one != other:
            break
        count += 1
    return count
