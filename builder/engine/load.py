"""Making an image from finished layers with `docker load`, sending only the layers that the engine lacks."""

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
from typing import Any

import docker
from docker.errors import NotFound

from builder.engine.client import describe, engine_errors, failure
from builder.errors import BuildFailed
from builder.model import labels
from builder.model.platform import PLATFORM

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
) -> str:
    """The id of a new, untagged image, built on the image `under` or on nothing.

    Each layer has a line for the history, and a tar file named by its sha256.
    """
    paths, created = [path for _, path in layers], datetime.now(UTC).isoformat()
    digests = digests_of(engine, paths, under)
    below = digests[: len(digests) - len(paths)]
    history = [f"FROM {under}" for _ in below] + [line for line, _ in layers]
    document = {
        "architecture": PLATFORM.architecture,
        "os": "linux",
        "created": created,
        "config": config,
        "rootfs": {"type": "layers", "diff_ids": digests},
        "history": [{"created": created, "created_by": line} for line in history],
    }
    names = [f"{digest.partition(':')[2]}.tar" for digest in digests]
    manifest = [{"Config": "config.json", "RepoTags": None, "Layers": names}]
    about = {"manifest.json": json.dumps(manifest).encode(), "config.json": json.dumps(document).encode()}

    def send(last: Sequence[Path]) -> str:
        files: dict[str, bytes | Path] = {**about, **dict(zip(reversed(names), reversed(last), strict=False))}
        with engine_errors(_DOING):
            events = list(engine.load_image(pack(files), quiet=True))
        for event in events:
            if "errorDetail" in event:  # arrives inside a 200 response
                raise failure(_DOING, event["errorDetail"].get("message", ""))
            if "Error unpacking image" in event.get("stream", ""):  # containerd's store says so in an ordinary line
                raise failure(_DOING, event["stream"].strip())
        if found := re.search(r"sha256:[0-9a-f]{64}", " ".join(event.get("stream", "") for event in events)):
            return found[0]
        raise failure(_DOING, "it did not say which image it made. See the engine's log, and try again.")

    # The classic image store never opens a layer that it has. Should that layer have gone meanwhile, it says so.
    held = 0 if wants_every_layer(engine) else len(below)
    if len(paths) > 1 and not wants_every_layer(engine):
        held = max(layers_held(engine, digests), held)
    if held:
        with suppress(BuildFailed):
            return send(paths[held - len(below) :])
    with tempfile.TemporaryDirectory(prefix="envbuild-") as folder:
        saved = _saved_layers(engine, under, Path(folder)) if under else []
        return send([*saved, *paths])


def digests_of(engine: docker.APIClient, layers: Sequence[Path], under: str | None) -> list[str]:
    """The digests of all the layers of an image that has these on top of `under`."""
    with engine_errors(_DOING):
        below = engine.inspect_image(under)["RootFS"]["Layers"] if under else []
    return [*below, *(f"sha256:{path.name}" for path in layers)]


def wants_every_layer(engine: docker.APIClient) -> bool:
    """Whether the engine must also be sent the layers that it has, as containerd's image store must."""
    return "io.containerd.snapshotter" in str(describe(engine).get("DriverStatus"))


def _saved_layers(engine: docker.APIClient, image: str, folder: Path) -> list[Path]:
    with engine_errors(f"reading {image}"), (folder / "image.tar").open("wb") as file:
        file.writelines(engine.get_image(image))
    with tarfile.open(folder / "image.tar") as saved:
        paths: list[Path] = []
        for name in json.load(saved.extractfile("manifest.json") or io.BytesIO())[0]["Layers"]:
            paths.append(folder / str(len(paths)))
            with paths[-1].open("wb") as file:
                shutil.copyfileobj(saved.extractfile(name) or io.BytesIO(), file)
    return paths


def layers_held(engine: docker.APIClient, digests: list[str]) -> int:
    """How many layers, from the bottom, one of our images already has."""
    most = 0
    with engine_errors("looking for shared layers"):
        for image in engine.images(quiet=True, filters={"label": labels.FORMAT}):
            with suppress(NotFound):
                theirs = engine.inspect_image(image)["RootFS"]["Layers"]
                most = max(most, _common_length(digests, theirs))
    return most


def _common_length(ours: Sequence[str], theirs: Sequence[str]) -> int:
    count = 0
    for one, other in zip(ours, theirs, strict=False):
        if one != other:
            break
        count += 1
    return count
