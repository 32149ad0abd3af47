"""Tracking which layers an engine already has, so that they are not sent again."""

import threading
from collections.abc import Iterable, Sequence, Set
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import docker
from docker.utils import version_lt

from envbuild.model import labels
from envbuild.model.oci import Descriptor
from envbuild.runtime.engine import containerd, images
from envbuild.runtime.engine.client import describe


class Present(NamedTuple):
    """The part of an image that the engine already has."""

    depth: int = 0
    """The number of the image's layers, from the bottom, that the engine has unpacked."""
    blobs: Sequence[Descriptor] = ()
    """The descriptors of those layers, if the engine uses containerd's store."""
    all_blobs: Set[str] = frozenset()
    """The digests of all known blobs in containerd's store, which can unpack a blob on top of any other layers."""


class KnownLayers:
    """The layers of envbuild's images in an engine. They are listed once, since that is slower than a small load."""

    def __init__(self, engine: docker.APIClient) -> None:
        self._engine, self._lock = engine, threading.Lock()

    @cached_property
    def is_containerd(self) -> bool:
        return containerd.is_used_by(describe(self._engine))

    @property
    def needs_every_layer(self) -> bool:
        """Whether an archive must also include the layers that the engine already has."""
        return version_lt(self._engine.api_version, containerd.FIRST_API_WITH_ANNOTATIONS) and self.is_containerd

    def of(self, digests: Sequence[str]) -> Present:
        """Return the part of an image with these layers that the engine already has."""
        most = Present()
        with self._lock:
            for layers, image_blobs in self._images:
                shared = _common_length(digests, layers)
                blobs = image_blobs[:shared]
                if (depth := len(blobs) if self.is_containerd else shared) > most.depth:
                    most = Present(depth, blobs)
            return most._replace(all_blobs={blob.digest for _, blobs in self._images for blob in blobs})

    def add(self, digests: Sequence[str], blobs: Sequence[Descriptor]) -> None:
        """Record the layers of an image that has just been loaded."""
        if not self.needs_every_layer:
            with self._lock:
                self._images.append((digests, blobs))

    def include(self, image: str) -> None:
        """Record the layers of an image on which another image is about to be built."""
        with self._lock:
            self._images.extend(self._inspect([image]))

    @property
    def blobs(self) -> Set[str]:
        """The digests of the blobs that containerd's store is known to hold."""
        return self.of([]).all_blobs

    @cached_property
    def _images(self) -> list[tuple[Sequence[str], Sequence[Descriptor]]]:
        """The layers of the newest image of each lock, and of the temporary images.

        Each edit of a project leaves one more image of its lock, which differs only in the project's own layers.
        """
        newest: dict[str, str] = {}
        found = images.labelled(self._engine, labels.FORMAT)
        for image in sorted(found, key=lambda image: bool(found[image].get(labels.CARRIES))):
            newest.setdefault(found[image].get(labels.LOCK, image), image)
        return self._inspect(newest.values())

    def _inspect(self, ids: Iterable[str]) -> list[tuple[Sequence[str], Sequence[Descriptor]]]:
        found = filter(None, (images.inspect_if_readable(self._engine, image) for image in ids))
        return [(images.layers_of(image), containerd.blobs_of(image)) for image in found if images.is_complete(image)]


def _common_length(first: Sequence[str], second: Sequence[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
