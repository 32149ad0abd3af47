"""Which images are ours to remove, when each was last used, and what keeps one."""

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
"""On a temporary image, which store's command made it."""

_DAY = 86_400

About = dict[str, Any]


@dataclass(frozen=True)
class EngineImage:
    """One of our images, as `prune` weighs it."""

    id: str
    name: str
    used: float
    layers: dict[str, int]
    temporary: bool
    needed_because: str | None


def images_of_ours(engine: docker.APIClient, cache: str) -> Iterator[EngineImage]:
    """Our finished and temporary images. A temporary one of another store is left out until it is a day old."""
    with engine_errors("listing images"):
        remove_orphans(engine)
        in_containers = {container["ImageID"] for container in engine.containers(all=True)}
        keeps_blobs = containerd.is_used_by(describe(engine))
        finished = {about["Id"]: about for about in images.ours(engine)}
        ours: list[About] = list(finished.values())
        others: list[About] = []
        for image in dict.fromkeys(engine.images(quiet=True)):
            if image not in finished and (about := images.inspect_if_readable(engine, image)):
                is_temporary = CACHE_LABEL in images.labels_of(about) and images.was_given(engine, image, LABEL)
                (ours if is_temporary else others).append(about)
        for about in ours:
            temporary, used = about["Id"] not in finished, _last_used(about)
            if temporary and images.labels_of(about)[CACHE_LABEL] != cache and time.time() - used <= _DAY:
                continue
            reason = _why_needed(about, ours, others, temporary=temporary)
            yield EngineImage(
                id=about["Id"],
                name=_shown_name(about, temporary=temporary),
                used=used,
                layers=_layers(engine, about) | (_blobs(about) if keeps_blobs else {}),
                temporary=temporary,
                needed_because="a container uses it" if about["Id"] in in_containers else reason,
            )


def remove(engine: docker.APIClient, image: str, unless_used_after: float = math.inf) -> bool:
    """Remove an image, and say whether it is gone. Nothing is forced, so the engine too refuses one that is in use."""
    with engine_errors("removing an image"):
        try:
            about = engine.inspect_image(image)
            if not images.is_complete(about):
                about = images.inspect_if_readable(engine, image) or about
            if _last_used(about) > unless_used_after:
                return False
            if _own_name(about) or engine.containers(all=True, filters={"ancestor": image}):
                return False
            for reference in [*(about.get("RepoTags") or ()), *(about.get("RepoDigests") or ()), image]:
                with suppress(NotFound):
                    engine.remove_image(reference)
        except APIError as error:
            return isinstance(error, NotFound)
    return True


def _shown_name(about: About, *, temporary: bool) -> str:
    if tags := images.tags_of(about):
        return tags[0]
    return f"{about['Id'][7:19]} ({'temporary' if temporary else 'untagged'})"


def _why_needed(about: About, ours: list[About], others: list[About], *, temporary: bool) -> str | None:
    if name := _own_name(about):
        return f"you named it {name}"
    layers = images.layers_of(about)
    # One that carries a project is made anew after each edit, and its environment is in use for just as long.
    plain = (other for other in ours if not images.labels_of(other).get(labels.CARRIES))
    above = [*others, *(other for other in plain if len(images.layers_of(other)) > len(layers))]
    if layers and not temporary and any(images.layers_of(other)[: len(layers)] == layers for other in above):
        return "another image is built on it"
    return None


def _own_name(about: About) -> str | None:
    """Return a tag that the user gave the image, if any. A `-candidate` tag is ours: a killed push leaves one."""
    name = re.escape(labels.tag_of(images.labels_of(about)))
    ours = rf"{images.LOCAL_REPOSITORY}:{name}(-[0-9a-f]{{12}})?|.+:{name}-candidate"
    return next((tag for tag in images.tags_of(about) if not re.fullmatch(ours, tag)), None)


def _last_used(about: About) -> float:
    """When the image was made or last tagged, which `make` and `run` do each time. See also `store.uses`."""
    moments = filter(None, [images.created_of(about), (about.get("Metadata") or {}).get("LastTagTime")])
    return max((datetime.fromisoformat(moment).timestamp() for moment in moments if moment > "1970"), default=0)


def _layers(engine: docker.APIClient, about: About) -> dict[str, int]:
    """The size of each layer, by its digest and all those below it: only then is a layer shared."""
    digests, history = images.layers_of(about), images.history(engine, about["Id"])
    if len(history) != len(digests):  # it is incomplete, or a builder made it and some of its steps have no layer
        return {about["Id"]: about.get("Size") or 0}
    return {" ".join(digests[: count + 1]): line["Size"] for count, line in enumerate(reversed(history))}


def _blobs(about: About) -> dict[str, int]:
    """What containerd's store keeps beside the unpacked layers. Only our annotation tells which blobs are shared."""
    sizes = {f"blob {blob.digest}": blob.size for blob in containerd.blobs_of(about)}
    return sizes or {f"blobs of {about['Id']}": about.get("Size") or 0}
