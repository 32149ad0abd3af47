"""Making an image from finished layers with `docker load`, sending only the layers that the engine lacks."""

import json
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError

from envbuild.cache.content import Cache
from envbuild.errors import BuildFailed
from envbuild.model.platform import LINUX_AMD64
from envbuild.runtime.engine import containerd, images
from envbuild.runtime.engine.client import engine_errors, failure
from envbuild.runtime.engine.known_layers import Held, KnownLayers
from envbuild.runtime.engine.saving import save

Pack = Callable[[Mapping[str, bytes | Path]], Iterable[bytes]]
"""Turns named files into a tar stream."""

_DOING = "loading layers"


def load(
    engine: docker.APIClient,
    layers: Sequence[tuple[str, Path]],
    config: Mapping[str, Any],
    *,
    pack: Pack,
    under: str | None = None,
    known_layers: KnownLayers | None = None,
    cache: Cache | None = None,
    without_top: str | None = None,
) -> str:
    """The id of a new, untagged image, built on the image `under` or on nothing.

    Each layer has a line for the history, and a tar file named by its sha256. The `store` keeps the image's
    configuration for a push, since the engine gives its bytes back only together with all the layers.
    With `without_top`, the top layer of `under` is left out, and that text ends the history.
    """
    paths, created = [path for _, path in layers], datetime.now(UTC).isoformat()
    digests = digests_of(engine, paths, under)[: -1 if without_top else None]
    below = len(digests) - len(paths)
    history = [f"FROM {under}"] * below + [line for line, _ in layers]
    if without_top:
        history[-1] = without_top
    document = {
        "architecture": LINUX_AMD64.architecture,
        "os": "linux",
        "created": created,
        "config": config,
        "rootfs": {"type": "layers", "diff_ids": digests},
        "history": [{"created": created, "created_by": line} for line in history],
    }
    settings, known_layers = json.dumps(document).encode(), known_layers or KnownLayers(engine)

    def send(held: Held) -> str:
        with tempfile.TemporaryDirectory(prefix="envbuild-") as directory:
            lacking = paths[max(held.layers - below, 0) :]
            if under and held.layers < below:
                saved = save(engine, under, Path(directory))
                lacking[:0] = map(saved.layer, range(held.layers, below))
            if known_layers.is_containerd:
                blobs = [*held.blobs, *map(containerd.blob_of, lacking)]
                sent = [path for path in lacking if f"sha256:{path.name}" not in held.loose]
                image = send_archive(engine, pack(containerd.archive(settings, blobs, sent)))
            else:
                blobs, image = [], send_archive(engine, pack(_docker_archive(settings, digests, lacking)))
        known_layers.add(digests, blobs)
        return image

    if under:
        known_layers.include(under)
    held = known_layers.of(digests)
    if held.layers < below and not known_layers.is_containerd:
        held = Held(below)
    try:
        image = send(held)
    except BuildFailed:
        if not (held.layers or held.loose):
            raise
        image = send(Held())  # a layer may have gone meanwhile
    if cache:
        cache.put([settings], config_name(image))
    return image


def config_name(image: str) -> str:
    """The name under which the store keeps the configuration of the image with this id."""
    return f"config-{image.removeprefix('sha256:')}"


def _docker_archive(settings: bytes, digests: Sequence[str], last: Sequence[Path]) -> dict[str, bytes | Path]:
    """The classic image store never opens a layer that it has, so the archive need hold only the last ones."""
    names = [f"{digest.partition(':')[2]}.tar" for digest in digests]
    manifest = [{"Config": "config.json", "RepoTags": None, "Layers": names}]
    about = {"manifest.json": json.dumps(manifest).encode(), "config.json": settings}
    return {**about, **dict(zip(reversed(names), reversed(last), strict=False))}


def send_archive(engine: docker.APIClient, archive: Iterable[bytes]) -> str:
    """Load an archive of one image, and return the image's ID."""
    with engine_errors(_DOING):
        events = list(engine.load_image(archive, quiet=True))
    found = re.search(r"sha256:[0-9a-f]{64}", " ".join(event.get("stream", "") for event in events))
    for event in events:
        if "errorDetail" in event:  # arrives inside a 200 response
            raise failure(_DOING, event["errorDetail"].get("message", ""))
        if "Error unpacking image" in event.get("stream", ""):  # containerd's store says so in an ordinary line
            if found:  # and keeps the image, which would then be found as if it were whole
                with suppress(APIError):
                    engine.remove_image(found[0])
            raise failure(_DOING, event["stream"].strip())
    if found:
        return found[0]
    raise failure(_DOING, "it did not say which image it made. See the engine's log, and try again.")


def digests_of(engine: docker.APIClient, layers: Sequence[Path], under: str | None) -> list[str]:
    """The digests of all the layers of an image that has these on top of `under`."""
    with engine_errors(_DOING):
        below = images.require_layers(engine.inspect_image(under)) if under else []
    return [*below, *(f"sha256:{path.name}" for path in layers)]
