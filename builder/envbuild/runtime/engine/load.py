"""Making an image from finished layers with `docker load`, sending only the layers that the engine lacks."""

import json
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError

from envbuild.cache import records
from envbuild.cache.content import Cache
from envbuild.errors import BuildFailed
from envbuild.model import oci
from envbuild.runtime.engine import containerd, images
from envbuild.runtime.engine.client import engine_errors, failure
from envbuild.runtime.engine.known_layers import KnownLayers, Present
from envbuild.runtime.engine.save import save

Pack = Callable[[Mapping[str, bytes | Path]], Iterable[bytes]]
"""A function that turns named files into a tar stream."""

_LOADING = "loading layers"


def load(
    engine: docker.APIClient,
    layers: Sequence[tuple[str, Path]],
    settings: Mapping[str, Any],
    *,
    architecture: str,
    pack: Pack,
    base_image: str | None = None,
    known_layers: KnownLayers | None = None,
    cache: Cache | None = None,
    without_top: str | None = None,
) -> str:
    """Create an untagged image from `layers`, on top of `base_image` if one is given, and return its ID.

    Each layer is a line for the image's history and a tar file that is named by its sha256. If `cache` is given, it
    keeps the image's configuration for a later push, since the engine only exports that together with all the layers.
    If `without_top` is given, the base image's top layer is left out, and that text becomes the last line of history.
    """
    paths = [path for _, path in layers]
    digests = digests_of(engine, paths, base_image)[: -1 if without_top else None]
    base_count = len(digests) - len(paths)
    history = [f"FROM {base_image}"] * base_count + [line for line, _ in layers]
    if without_top:
        history[-1] = without_top
    config = oci.config(architecture, settings, digests, history)
    known_layers = known_layers or KnownLayers(engine)

    def send(present: Present) -> str:
        with tempfile.TemporaryDirectory(prefix="envbuild-") as directory:
            lacking = paths[max(present.depth - base_count, 0) :]
            if base_image and present.depth < base_count:
                saved = save(engine, base_image, Path(directory))
                lacking[:0] = map(saved.layer, range(present.depth, base_count))
            if known_layers.is_containerd:
                blobs = [*present.blobs, *(oci.describe_layer(path, path.name) for path in lacking)]
                sent = [path for path in lacking if f"sha256:{path.name}" not in present.all_blobs]
                image = send_archive(engine, pack(containerd.image_archive(config, blobs, sent)))
            else:
                blobs, image = [], send_archive(engine, pack(_docker_archive(config, digests, lacking)))
        known_layers.add(digests, blobs)
        return image

    if base_image:
        known_layers.include(base_image)
    present = known_layers.of(digests)
    if present.depth < base_count and not known_layers.is_containerd:
        present = Present(base_count)
    try:
        image = send(present)
    except BuildFailed:
        if not (present.depth or present.all_blobs):
            raise
        image = send(Present())  # another process may have removed a layer meanwhile
    if cache:
        cache.put([config], _config_name(image))
    return image


def cached_config(cache: Cache, image: str) -> Path | None:
    """Return the file in which `load` kept the configuration of the image with this ID, if the cache still has it."""
    return cache.named(_config_name(image))


def _config_name(image: str) -> str:
    return records.name_for("image-config", image)


def _docker_archive(config: bytes, digests: Sequence[str], top_layers: Sequence[Path]) -> dict[str, bytes | Path]:
    """Return the files of a Docker archive. The classic image store never opens a layer that it has already."""
    names = [f"{digest.partition(':')[2]}.tar" for digest in digests]
    listing = json.dumps([{"Config": "config.json", "RepoTags": None, "Layers": names}]).encode()
    files = dict(zip(reversed(names), reversed(top_layers), strict=False))
    return {"manifest.json": listing, "config.json": config, **files}


def send_archive(engine: docker.APIClient, archive: Iterable[bytes]) -> str:
    """Load an archive of one image, and return the image's ID."""
    with engine_errors(_LOADING):
        events = list(engine.load_image(archive, quiet=True))
    found = re.search(r"sha256:[0-9a-f]{64}", " ".join(event.get("stream", "") for event in events))
    for event in events:
        if "errorDetail" in event:  # the error arrives inside a 200 response
            raise failure(_LOADING, event["errorDetail"].get("message", ""))
        if "Error unpacking image" in event.get("stream", ""):  # containerd's store reports this as ordinary output
            if found:  # it also keeps the image, which would later be mistaken for a complete one
                with suppress(APIError):
                    engine.remove_image(found[0])
            raise failure(_LOADING, event["stream"].strip())
    if found:
        return found[0]
    raise failure(_LOADING, "it did not report the ID of the new image. See the engine's log, and try again.")


def digests_of(engine: docker.APIClient, layers: Sequence[Path], base_image: str | None) -> list[str]:
    """Return the digests of the base image's layers, followed by the digests of these layer files."""
    with engine_errors(_LOADING):
        below = images.require_layers(engine.inspect_image(base_image)) if base_image else []
    return [*below, *(f"sha256:{path.name}" for path in layers)]
