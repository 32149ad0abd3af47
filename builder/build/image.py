"""From a lock to an untagged image."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import docker

from builder.build.disk import check_room, size_of
from builder.build.layers import LayerCache, drop_damaged
from builder.build.overlaps import Overlaps
from builder.engine import images
from builder.engine.client import connect, room_for
from builder.engine.load import load
from builder.engine.steps import StepRunner
from builder.errors import BuildFailed
from builder.events import Reporter
from builder.model import lockfile
from builder.model.blueprint import Blueprint, Layer, Step
from builder.model.labels import CARRIES, IMPORTS, signature
from builder.model.lock import Code, Lock
from builder.render import render
from builder.sources.addresses import Sources
from builder.store import tars
from builder.store.files import Store


def build(
    lock: Lock,
    engine: docker.APIClient,
    *,
    store: Store,
    sources: Sources | None,
    reporter: Reporter,
    rebuild: bool,
    code: Code | None = None,
    project: Path | None = None,
) -> str:
    """Make the layers of a lock, load them into the engine, and return the image's id.

    `code` holds the sources of the local packages, which come from the directory `project`.
    """
    blueprint = render(lock, code)

    def plan(cache: LayerCache) -> tuple[Blueprint, Overlaps]:
        nonlocal blueprint
        overlaps = Overlaps(lock, cache)
        blueprint = render(lock, code, install_order=overlaps.install_order)
        return blueprint, overlaps

    def attempt() -> str:
        with store.in_use(), StepRunner(engine, partial(pack, store), store.identity) as runner:
            cache = LayerCache(
                store, sources, lock.snapshots, reporter, runner=runner, rebuild=rebuild, project=project
            )
            return _make_all(blueprint, plan, engine, cache, runner)

    try:
        return attempt()
    except BuildFailed:
        # The engine refuses a layer that has rotted on the disk with its size and time intact.
        if not drop_damaged(store, blueprint.layers):
            raise
        reporter.warn("A layer in the store was damaged, and is made again.")
        return attempt()


def _make_all(
    draft: Blueprint,
    plan: Callable[[LayerCache], tuple[Blueprint, Overlaps]],
    engine: docker.APIClient,
    cache: LayerCache,
    runner: StepRunner,
) -> str:
    """Start the layers below the framework while `plan` compares the wheels, then build the blueprint it returns."""
    missing = cache.missing(draft.layers)
    # A layer that the store has may well be in the engine too.
    to_load = sum(size_of(layer) for layer in draft.layers if layer in missing)
    check_room([(cache.store.root, sum(map(size_of, missing))), *room_for(engine, to_load)])

    lower = list(takewhile(lambda layer: layer.name != "framework", draft.layers))
    new = [layer for layer in lower if layer in missing]
    made: list[str] = []
    cache.get_all(lower, lambda: made.append(_assemble(*plan(cache), new, engine=engine, cache=cache, runner=runner)))
    return made[0]


def _assemble(
    blueprint: Blueprint,
    overlaps: Overlaps,
    begun: Sequence[Layer],
    *,
    engine: docker.APIClient,
    cache: LayerCache,
    runner: StepRunner,
) -> str:
    """Make and load all the layers. Those in `begun` are being made already, or have just been."""
    config = config_of(blueprint, images.settings(engine, blueprint.under) if blueprint.under else {})
    missing = [*begun, *cache.missing(blueprint.layers)]

    def loading(layer: Layer) -> AbstractContextManager[None]:
        return cache.reporter.step(f"Load {layer.name}") if layer in missing else nullcontext()

    # The last layer to be made goes with the image, and so do those above it.
    last = max((number for number, layer in enumerate(blueprint.layers[:-1]) if layer in missing), default=0)

    def send_as_ready() -> None:
        ready: list[Path] = []
        for layer in blueprint.layers[:last]:
            ready.append(cache.get(layer))
            with loading(layer):
                runner.send_ahead(ready, blueprint.under)

    paths = cache.get_all(blueprint.layers, send_as_ready)
    for layer, path in zip(blueprint.layers, paths, strict=True):
        if isinstance(layer, Step) and layer.builds_sources:
            overlaps.check_layer(path)
    history = [f"envbuild: {layer.name}" for layer in blueprint.layers[:-1]] + [signature(blueprint.labels)]
    layers = list(zip(history, paths, strict=True))
    store, under, holdings = cache.store, blueprint.under, runner.holdings
    with loading(blueprint.layers[last]):
        return load(engine, layers, config, pack=partial(pack, store), under=under, holdings=holdings, store=store)


def built_metadata(lock: Lock, store: Store, sources: Sources, reporter: Reporter) -> str:
    """Build a lock's one source package in a container, and read what it turns out to require."""
    lockfile.check(lock)
    layer = [step for step in render(lock).layers if isinstance(step, Step) and step.builds_sources][-1]
    with connect() as engine, StepRunner(engine, partial(pack, store), store.identity) as runner:
        [path] = LayerCache(store, sources, lock.snapshots, reporter, runner=runner).get_all([layer])
    with path.open("rb") as file:
        for info, content in tars.read(file):
            if content and re.search(r"/site-packages/[^/]+\.dist-info/METADATA$", info.name):
                return content.read().decode(errors="replace")
    raise BuildFailed(f"{lock.layers['packages'][0].url} installs no Python package. Check the URL.")


def config_of(blueprint: Blueprint, inherited: dict[str, Any]) -> dict[str, Any]:
    """Return the image's settings: the blueprint's, over those inherited from a base."""
    entries = (entry.partition("=") for entry in inherited.get("Env", ()))
    variables = {name: value for name, _, value in entries} | blueprint.variables
    # A base may be an image that carries a project, which this one does not.
    labels = {key: value for key, value in inherited.get("Labels", {}).items() if key not in (CARRIES, IMPORTS)}
    return inherited | {
        "Env": [f"{name}={value}" for name, value in variables.items()],
        "WorkingDir": blueprint.workdir,
        "Cmd": blueprint.command,
        "Labels": labels | blueprint.labels,
    }


def pack(store: Store, files: Mapping[str, bytes | Path]) -> Iterator[bytes]:
    """Named files as a tar stream, which ends early in a worker that has been stopped."""
    for chunk in tars.write(tars.of_files(files)):
        store.check_wanted()
        yield chunk
