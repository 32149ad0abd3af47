"""Making an image from finished layers with `docker load`, sending only the layers that the engine lacks."""

import hashlib
import io
import json
import re
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import docker
from docker.errors import APIError, NotFound
from docker.utils import version_lt

from builder.engine import containerd
from builder.engine.client import describe, engine_errors, failure
from builder.errors import BuildFailed
from builder.model import labels
from builder.model.platform import PLATFORM

Pack = Callable[[Mapping[str, bytes | Path]], Iterable[bytes]]
"""Turns named files into a tar stream."""

_DOING = "loading layers"


class Held(NamedTuple):
    """How many of an image's layers the engine need not be sent, and in containerd's store their blobs."""

    layers: int = 0
    blobs: Sequence[containerd.Blob] = ()


def load(
    engine: docker.APIClient,
    layers: Sequence[tuple[str, Path]],
    config: Mapping[str, Any],
    *,
    pack: Pack,
    under: str | None = None,
) -> str:
    """The id of a new, untagged image, built on the image `under` or on nothing.

    Each layer has a line for the history, and a tar file named by its sha256.
    """
    paths, created = [path for _, path in layers], datetime.now(UTC).isoformat()
    digests = digests_of(engine, paths, under)
    below = len(digests) - len(paths)
    history = [f"FROM {under}"] * below + [line for line, _ in layers]
    document = {
        "architecture": PLATFORM.architecture,
        "os": "linux",
        "created": created,
        "config": config,
        "rootfs": {"type": "layers", "diff_ids": digests},
        "history": [{"created": created, "created_by": line} for line in history],
    }
    settings, is_containerd = json.dumps(document).encode(), containerd.is_store_of(describe(engine))

    def send(held: Held) -> str:
        with tempfile.TemporaryDirectory(prefix="envbuild-") as folder:
            saved = _saved_layers(engine, under, Path(folder)) if under and held.layers < below else []
            lacking = [*saved[held.layers :], *paths[max(held.layers - below, 0) :]]
            if is_containerd:
                blobs = [*held.blobs, *map(containerd.blob_of, lacking, digests[held.layers :])]
                return _send(engine, pack(containerd.archive(settings, blobs, lacking)))
            return _send(engine, pack(_docker_archive(settings, digests, lacking)))

    held = layers_held(engine, digests) if is_containerd or len(paths) > 1 else Held()
    if held.layers < below and not is_containerd:
        held = Held(below)
    if held.layers:
        with suppress(BuildFailed):  # a layer has gone meanwhile
            return send(held)
    return send(Held())


def _docker_archive(settings: bytes, digests: Sequence[str], last: Sequence[Path]) -> dict[str, bytes | Path]:
    """The classic image store never opens a layer that it has, so the archive need hold only the last ones."""
    names = [f"{digest.partition(':')[2]}.tar" for digest in digests]
    manifest = [{"Config": "config.json", "RepoTags": None, "Layers": names}]
    about = {"manifest.json": json.dumps(manifest).encode(), "config.json": settings}
    return {**about, **dict(zip(reversed(names), reversed(last), strict=False))}


def _send(engine: docker.APIClient, archive: Iterable[bytes]) -> str:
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
        below = engine.inspect_image(under)["RootFS"]["Layers"] if under else []
    return [*below, *(f"sha256:{path.name}" for path in layers)]


def wants_every_layer(engine: docker.APIClient) -> bool:
    """Whether the engine must also be sent the layers that it has."""
    return version_lt(engine.api_version, containerd.ANNOTATED_FROM) and containerd.is_store_of(describe(engine))


def _saved_layers(engine: docker.APIClient, image: str, folder: Path) -> list[Path]:
    """An image's layers as the engine keeps them, which may be compressed, in files named by their sha256."""
    with engine_errors(f"reading {image}"), (folder / "image.tar").open("wb") as file:
        file.writelines(engine.get_image(image))
    with tarfile.open(folder / "image.tar") as saved:
        paths: list[Path] = []
        for name in json.load(saved.extractfile("manifest.json") or io.BytesIO())[0]["Layers"]:
            if name not in saved.getnames():  # containerd's store has pulled it beside an image that shares a layer
                raise BuildFailed(
                    f"The engine cannot save all layers of {image}, which was pulled. Build it here with --rebuild; "
                    "or for a base image, remove the images that share its layers and pull it again."
                )
            with (folder / "layer").open("w+b") as layer:
                shutil.copyfileobj(saved.extractfile(name) or io.BytesIO(), layer)
                layer.seek(0)
                sha256 = hashlib.file_digest(layer, "sha256").hexdigest()
            paths.append((folder / "layer").replace(folder / sha256))
    return paths


def layers_held(engine: docker.APIClient, digests: list[str]) -> Held:
    """The most layers, from the bottom, that one of our images spares us sending."""
    most, is_containerd = Held(), containerd.is_store_of(describe(engine))
    with engine_errors("looking for shared layers"):
        for image in engine.images(quiet=True, filters={"label": labels.FORMAT}):
            with suppress(NotFound):
                about = engine.inspect_image(image)
                shared = _common_length(digests, about["RootFS"].get("Layers", ()))
                blobs = containerd.blobs_of(about)[:shared]
                if (count := len(blobs) if is_containerd else shared) > most.layers:
                    most = Held(count, blobs)
    return most


def _common_length(ours: Sequence[str], theirs: Sequence[str]) -> int:
    count = 0
    for one, other in zip(ours, theirs, strict=False):
        if one != other:
            break
        count += 1
    return count
