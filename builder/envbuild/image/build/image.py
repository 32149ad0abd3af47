"""Building a lock's image: making its layers and loading them into the engine."""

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
from envbuild.cache.parallel import run_all
from envbuild.errors import BuildFailed
from envbuild.image.build.disk import check_room, size_of
from envbuild.image.build.layers import Item, LayerCache, drop_damaged
from envbuild.image.build.overlaps import Overlaps
from envbuild.image.render import render
from envbuild.locking.sources.addresses import Sources
from envbuild.model import lockfile, oci
from envbuild.model.image_spec import BuildStep, ImageSpec, Layer
from envbuild.model.labels import CARRIES, IMPORTS, signature
from envbuild.model.lock import Code, Lock
from envbuild.runtime.engine import images
from envbuild.runtime.engine.client import room_for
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
    """Make the layers of a lock, load them into the engine, and return the ID of the untagged image.

    `code` holds the source archives of the local packages, which come from the directory `project`.
    """
    is_retry = False
    while True:
        runner = StepRunner(engine, partial(tar_stream, cache), cache.identity, lock.environment.platform)
        layer_cache = LayerCache(
            cache, sources, lock.snapshots, reporter, runner=runner, rebuild=rebuild, project=project
        )
        try:
            with cache.in_use(), runner:
                return _build(lock, code, layer_cache, runner)
        except BuildFailed:
            # The cache trusts a large file whose size and time are intact, so the engine may be first to find damage.
            if is_retry or not drop_damaged(cache, layer_cache.used_layers):
                raise
        reporter.warn("A layer in the cache was damaged, so envbuild is building it again.")
        is_retry = True


def _build(lock: Lock, code: Code | None, layer_cache: LayerCache, runner: StepRunner) -> str:
    # The layers from the framework up depend on which wheels overlap, and finding that out means downloading them.
    # Until then, a draft that assumes no overlaps gives the space needed and the lower layers, which start at once.
    draft = render(lock, code)
    missing = layer_cache.missing(draft.layers)
    to_load = sum(size_of(layer) for layer in draft.layers if layer in missing)  # the engine may have the cached ones
    check_room([(layer_cache.cache.root, sum(map(size_of, missing))), *room_for(runner.engine, to_load)])
    lower = list(takewhile(lambda layer: layer.name != "framework", draft.layers))

    def make_all_and_load() -> str:
        overlaps = Overlaps(lock, layer_cache)
        image_spec = render(lock, code, install_order=overlaps.install_order) if overlaps.install_order else draft
        new = [*(layer for layer in lower if layer in missing), *layer_cache.missing(image_spec.layers)]
        return _make_and_load(image_spec, new, overlaps, layer_cache, runner)

    jobs: list[Callable[[], object]] = [make_all_and_load, partial(layer_cache.get_all, lower)]
    image_id, _ = run_all(jobs, layer_cache.cache)
    return str(image_id)


def _make_and_load(
    image_spec: ImageSpec, new: Sequence[Item], overlaps: Overlaps, layer_cache: LayerCache, runner: StepRunner
) -> str:
    """Make all layers, sending each to the engine as it is ready. `new` lists what was not cached before the build."""
    layers, base_image, cache = image_spec.layers, image_spec.base_image, layer_cache.cache
    inherited = images.settings(runner.engine, base_image, image_spec.platform) if base_image else {}

    def loading(layer: Layer) -> AbstractContextManager[None]:
        return layer_cache.reporter.step(f"Load {layer.name}") if layer in new else nullcontext()

    # The last new layer is sent with the finished image, and so are the layers above it. The top layer is not
    # counted, because it only holds the lock and is new in nearly every build.
    last_new = max((index for index, layer in enumerate(layers[:-1]) if layer in new), default=0)

    def send_when_ready() -> None:
        ready: list[Path] = []
        for layer in layers[:last_new]:
            ready.append(layer_cache.get(layer))
            with loading(layer):
                runner.send_ahead(ready, base_image)

    paths = layer_cache.get_all(layers, send_when_ready)
    for layer, path in zip(layers, paths, strict=True):
        if isinstance(layer, BuildStep) and layer.builds_sources:
            overlaps.check_layer(path)
    history = [f"envbuild: {layer.name}" for layer in layers[:-1]] + [signature(image_spec.labels)]
    with loading(layers[last_new]):
        return load(
            runner.engine,
            list(zip(history, paths, strict=True)),
            settings_of(image_spec, inherited),
            architecture=image_spec.platform.architecture,
            pack=partial(tar_stream, cache),
            base_image=base_image,
            known_layers=runner.known_layers,
            cache=cache,
        )


def built_metadata(lock: Lock, engine: docker.APIClient, cache: Cache, sources: Sources, reporter: Reporter) -> str:
    """Build a lock's only source package in a container, and return the text of the METADATA file that it installs."""
    lockfile.check(lock)
    step = [layer for layer in render(lock).layers if isinstance(layer, BuildStep) and layer.builds_sources][-1]
    with StepRunner(engine, partial(tar_stream, cache), cache.identity, lock.environment.platform) as runner:
        [path] = LayerCache(cache, sources, lock.snapshots, reporter, runner=runner).get_all([step])
    with path.open("rb") as file:
        for info, content in tars.read(file):
            if content and re.search(r"/site-packages/[^/]+\.dist-info/METADATA$", info.name):
                return content.read().decode(errors="replace")
    raise BuildFailed(f"{lock.layers['packages'][0].url} installs no Python package. Check the URL.")


def settings_of(image_spec: ImageSpec, inherited: Mapping[str, Any]) -> oci.Settings:
    """Return an image's run-time settings: those in its spec, on top of those that it inherits from a base image."""
    # The base may be an image that includes a project, which this image does not.
    labels = {key: value for key, value in inherited.get("Labels", {}).items() if key not in (CARRIES, IMPORTS)}
    return oci.extend_settings(
        {**inherited, "Labels": labels},
        variables=image_spec.variables,
        workdir=image_spec.workdir,
        command=image_spec.command,
        labels=image_spec.labels,
    )


def tar_stream(cache: Cache, files: Mapping[str, bytes | Path]) -> Iterator[bytes]:
    """Yield a tar stream of the named files. It raises `Abandoned` in a worker thread that has been stopped."""
    for chunk in tars.write(tars.of_files(files)):
        cache.check_wanted()
        yield chunk
