"""Listing envbuild's images for `prune`, with their last use and any reason to keep them, and removing them."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import docker
from docker.errors import APIError, NotFound

from envbuild.model import labels
from envbuild.runtime.engine import containerd, images
from envbuild.runtime.engine.client import describe, engine_errors
from envbuild.runtime.engine.creation import LABEL, remove_orphans

CACHE_LABEL = "envbuild.store"
"""The label of a temporary image that identifies the cache of the process that made it."""

_DAY = 86_400

Inspected = dict[str, Any]


@dataclass(frozen=True)
class EngineImage:
    """One of envbuild's images in the engine, with the facts that decide whether `prune` removes it."""

    id: str
    name: str
    used: float
    """The time of the last use, in seconds since the epoch."""
    layers: dict[str, int]
    """The size of each layer, under a key that is the same in all images that share the layer."""
    temporary: bool
    needed_because: str | None


def images_of_ours(engine: docker.APIClient, cache: str) -> Iterator[EngineImage]:
    """Yield envbuild's finished and temporary images.

    `cache` is the identity of this process's cache. Another cache's temporary images are skipped until they are a day
    old, since a build may still need them.
    """
    with engine_errors("listing images"):
        remove_orphans(engine)
        in_containers = {container["ImageID"] for container in engine.containers(all=True)}
        keeps_blobs = containerd.is_used_by(describe(engine))
        finished = {inspected["Id"]: inspected for inspected in images.ours(engine)}
        ours: list[Inspected] = list(finished.values())
        others: list[Inspected] = []
        for image in dict.fromkeys(engine.images(quiet=True)):
            if image not in finished and (inspected := images.inspect_if_readable(engine, image)):
                is_temporary = CACHE_LABEL in images.labels_of(inspected) and images.was_given(engine, image, LABEL)
                (ours if is_temporary else others).append(inspected)
        for inspected in ours:
            temporary, used = inspected["Id"] not in finished, _last_used(inspected)
            if temporary and images.labels_of(inspected)[CACHE_LABEL] != cache and time.time() - used <= _DAY:
                continue
            reason = _why_needed(inspected, ours, others, temporary=temporary)
            yield EngineImage(
                id=inspected["Id"],
                name=_shown_name(inspected, temporary=temporary),
                used=used,
                layers=_layers(engine, inspected) | (_blobs(inspected) if keeps_blobs else {}),
                temporary=temporary,
                needed_because="a container uses it" if inspected["Id"] in in_containers else reason,
            )


def remove(engine: docker.APIClient, image: str, unless_used_after: float = math.inf) -> bool:
    """Remove an image, and return whether it is gone. An image that is in use or that the user tagged is kept."""
    with engine_errors("removing an image"):
        try:
            inspected = engine.inspect_image(image)
            if not images.is_complete(inspected):
                inspected = images.inspect_if_readable(engine, image) or inspected
            if _last_used(inspected) > unless_used_after:
                return False
            if _user_tag(inspected) or engine.containers(all=True, filters={"ancestor": image}):
                return False
            for reference in [*(inspected.get("RepoTags") or ()), *(inspected.get("RepoDigests") or ()), image]:
                with suppress(NotFound):
                    engine.remove_image(reference)
        except APIError as error:
            return isinstance(error, NotFound)
    return True


def _shown_name(inspected: Inspected, *, temporary: bool) -> str:
    if tags := images.tags_of(inspected):
        return tags[0]
    return f"{inspected['Id'][7:19]} ({'temporary' if temporary else 'untagged'})"


def _why_needed(inspected: Inspected, ours: list[Inspected], others: list[Inspected], *, temporary: bool) -> str | None:
    if name := _user_tag(inspected):
        return f"you named it {name}"
    layers = images.layers_of(inspected)
    # An image that includes a project is rebuilt after each edit, so it is no reason to keep its environment.
    plain = (other for other in ours if not images.labels_of(other).get(labels.CARRIES))
    above = [*others, *(other for other in plain if len(images.layers_of(other)) > len(layers))]
    if layers and not temporary and any(images.layers_of(other)[: len(layers)] == layers for other in above):
        return "another image is built on it"
    return None


def _user_tag(inspected: Inspected) -> str | None:
    """Return a tag that the user gave the image, if any. A `-candidate` tag is left over from a killed push."""
    name = re.escape(labels.tag_of(images.labels_of(inspected)))
    ours = rf"{images.LOCAL_REPOSITORY}:{name}(-[0-9a-f]{{12}})?|.+:{name}-candidate"
    return next((tag for tag in images.tags_of(inspected) if not re.fullmatch(ours, tag)), None)


def _last_used(inspected: Inspected) -> float:
    """Return when an image was created or last tagged. `make` and `run` tag an image each time they use it."""
    moments = filter(None, [images.created_of(inspected), (inspected.get("Metadata") or {}).get("LastTagTime")])
    return max((datetime.fromisoformat(moment).timestamp() for moment in moments if moment > "1970"), default=0)


def _layers(engine: docker.APIClient, inspected: Inspected) -> dict[str, int]:
    """Return the size of each layer, keyed by its digest and all those below it, which must match for sharing."""
    digests, history = images.layers_of(inspected), images.history(engine, inspected["Id"])
    if len(history) != len(digests):  # the image is incomplete, or some lines of its history have no layer
        return {inspected["Id"]: inspected.get("Size") or 0}
    return {" ".join(digests[: count + 1]): line["Size"] for count, line in enumerate(reversed(history))}


def _blobs(inspected: Inspected) -> dict[str, int]:
    """Return the sizes of the packed blobs that containerd's store keeps in addition to the unpacked layers."""
    sizes = {f"blob {blob.digest}": blob.size for blob in containerd.blobs_of(inspected)}
    return sizes or {f"blobs of {inspected['Id']}": inspected.get("Size") or 0}
