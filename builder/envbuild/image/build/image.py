"""From a lock to an untagged image."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import docker

from envbuild.cache import tars
from envbuild.cache.content import Cache
from envbuild.errors import BuildFailed
from envbuild.image.build.disk import check_room, size_of
from envbuild.image.build.layers import LayerCache, drop_damaged
from envbuild.image.build.overlaps import Overlaps
from envbuild.image.render import render
from envbuild.locking.sources.addresses import Sources
from envbuild.model import lockfile
from envbuild.model.image_spec import BuildStep, ImageSpec, Layer
from envbuild.model.labels import CARRIES, IMPORTS, signature
from envbuild.model.lock import Code, Lock
from envbuild.runtime.engine import images
from envbuild.runtime.engine.client import connect, room_for
from envbuild.runtime.engine.load import load
from envbuild.runtime.engine.steps import StepRunner
from envbuild.util.reporter import Reporter


def build(
    lock: Lock,
    engine: docker.APIClient,
    *,
    cache: Cache,
    sources: Sources | None,
    reporter: Reporter,
    rebuild: bool,
    code: Code | None = None,
    project: Path | None = None,
) -> str:
    """Make the layers of a lock, load them into the engine, and return the image's id.

    `code` holds the sources of the local packages, which come from the directory `project`.
    """
    image_spec = render(lock, code)

    def plan(layer_cache: LayerCache) -> tuple[ImageSpec, Overlaps]:
        nonlocal image_spec
        overlaps = Overlaps(lock, layer_cache)
        image_spec = render(lock, code, install_order=overlaps.install_order)
        return image_spec, overlaps

    def attempt() -> str:
        with cache.in_use(), StepRunner(engine, partial(pack, cache), cache.identity) as runner:
            layer_cache = LayerCache(
                cache, sources, lock.snapshots, reporter, runner=runner, rebuild=rebuild, project=project
            )
            return _make_all(image_spec, plan, engine, layer_cache, runner)

    try:
        return attempt()
    except BuildFailed:
        # The engine refuses a layer that has rotted on the disk with its size and time intact.
        if not drop_damaged(cache, image_spec.layers):
            raise
        reporter.warn("A layer in the store was damaged, and is made again.")
        return attempt()


def _make_all(
    detection: ImageSpec,
    plan: Callable[[LayerCache], tuple[ImageSpec, Overlaps]],
    engine: docker.APIClient,
    layer_cache: LayerCache,
    runner: StepRunner,
) -> str:
    """Start the layers below the framework while `plan` compares the wheels, then build the blueprint it returns."""
    missing = layer_cache.missing(detection.layers)
    # A layer that the store has may well be in the engine too.
    to_load = sum(size_of(layer) for layer in detection.layers if layer in missing)
    check_room([(layer_cache.cache.root, sum(map(size_of, missing))), *room_for(engine, to_load)])

    lower = list(takewhile(lambda layer: layer.name != "framework", detection.layers))
    new = [layer for layer in lower if layer in missing]
    made: list[str] = []
    layer_cache.get_all(
        lower,
        lambda: made.append(_assemble(*plan(layer_cache), new, engine=engine, layer_cache=layer_cache, runner=runner)),
    )
    return made[0]


def _assemble(
    image_spec: ImageSpec,
    overlaps: Overlaps,
    begun: Sequence[Layer],
    *,
    engine: docker.APIClient,
    layer_cache: LayerCache,
    runner: StepRunner,
) -> str:
    """Make and load all the layers. Those in `begun` are being made already, or have just been."""
    config = config_of(image_spec, images.settings(engine, image_spec.under) if image_spec.under else {})
    missing = [*begun, *layer_cache.missing(image_spec.layers)]

    def loading(layer: Layer) -> AbstractContextManager[None]:
        return layer_cache.reporter.step(f"Load {layer.name}") if layer in missing else nullcontext()

    # The last layer to be made goes with the image, and so do those above it.
    last = max((number for number, layer in enumerate(image_spec.layers[:-1]) if layer in missing), default=0)

    def send_as_ready() -> None:
        ready: list[Path] = []
        for layer in image_spec.layers[:last]:
            ready.append(layer_cache.get(layer))
            with loading(layer):
                runner.send_ahead(ready, image_spec.under)

    paths = layer_cache.get_all(image_spec.layers, send_as_ready)
    for layer, path in zip(image_spec.layers, paths, strict=True):
        if isinstance(layer, BuildStep) and layer.builds_sources:
            overlaps.check_layer(path)
    history = [f"envbuild: {layer.name}" for layer in image_spec.layers[:-1]] + [signature(image_spec.labels)]
    layers = list(zip(history, paths, strict=True))
    cache, under, known_layers = layer_cache.cache, image_spec.under, runner.known_layers
    with loading(image_spec.layers[last]):
        return load(
            engine, layers, config, pack=partial(pack, cache), under=under, known_layers=known_layers, cache=cache
        )


def built_metadata(lock: Lock, cache: Cache, sources: Sources, reporter: Reporter) -> str:
    """Build a lock's one source package in a container, and read what it turns out to require."""
    lockfile.check(lock)
    layer = [step for step in render(lock).layers if isinstance(step, BuildStep) and step.builds_sources][-1]
    with connect() as engine, StepRunner(engine, partial(pack, cache), cache.identity) as runner:
        [path] = LayerCache(cache, sources, lock.snapshots, reporter, runner=runner).get_all([layer])
    with path.open("rb") as file:
        for info, content in tars.read(file):
            if content and re.search(r"/site-packages/[^/]+\.dist-info/METADATA$", info.name):
                return content.read().decode(errors="replace")
    raise BuildFailed(f"{lock.layers['packages'][0].url} installs no Python package. Check the URL.")


def config_of(image_spec: ImageSpec, inherited: dict[str, Any]) -> dict[str, Any]:
    """Return the image's settings: the blueprint's, over those inherited from a base."""
    entries = (entry.partition("=") for entry in inherited.get("Env", ()))
    variables = {name: value for name, _, value in entries} | image_spec.variables
    # A base may be an image that carries a project, which this one does not.
    labels = {key: value for key, value in inherited.get("Labels", {}).items() if key not in (CARRIES, IMPORTS)}
    return inherited | {
        "Env": [f"{name}={value}" for name, value in variables.items()],
        "WorkingDir": image_spec.workdir,
        "Cmd": image_spec.command,
        "Labels": labels | image_spec.labels,
    }


def pack(cache: Cache, files: Mapping[str, bytes | Path]) -> Iterator[bytes]:
    """Named files as a tar stream, which ends early in a worker that has been stopped."""
    for chunk in tars.write(tars.of_files(files)):
        cache.check_wanted()
        yield chunk
