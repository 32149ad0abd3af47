"""Which layers an engine need not be sent."""

import threading
from collections.abc import Sequence, Set
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import docker
from docker.errors import APIError
from docker.utils import version_lt

from builder.engine import containerd
from builder.engine.client import describe, engine_errors
from builder.model import labels


class Held(NamedTuple):
    """What the engine need not be sent of an image."""

    layers: int = 0
    """How many it has unpacked, from the bottom."""
    blobs: Sequence[containerd.Blob] = ()
    """Those layers in containerd's store."""
    loose: Set[str] = frozenset()
    """The digests of all blobs that containerd's store holds, which it can unpack on any other layers."""


class Holdings:
    """The layers of our images. The engine is asked once, since each answer takes longer than a small load."""

    def __init__(self, engine: docker.APIClient) -> None:
        self._engine, self._guard = engine, threading.Lock()

    @cached_property
    def is_containerd(self) -> bool:
        return containerd.is_store_of(describe(self._engine))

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

    @cached_property
    def _images(self) -> list[tuple[Sequence[str], Sequence[containerd.Blob]]]:
        found = []
        with engine_errors("looking for shared layers"):
            for image in self._engine.images(quiet=True, filters={"label": labels.FORMAT}):
                with suppress(APIError):  # one that is being removed is not found, or lacks a layer
                    found.append(self._engine.inspect_image(image))
        return [(about["RootFS"].get("Layers", ()), containerd.blobs_of(about)) for about in found]


def _common_length(ours: Sequence[str], theirs: Sequence[str]) -> int:
    count = 0
    for one, other in zip(ours, theirs, strict=False):
        if one != other:
            break
        count += 1
    return count
