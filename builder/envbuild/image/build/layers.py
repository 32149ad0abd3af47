"""Making layers as tar files in the cache. Downloads, unpacking and containers run concurrently."""

import os
import posixpath
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from pathlib import Path

from envbuild.cache import records, tars
from envbuild.cache.content import Cache, sha256_of
from envbuild.cache.parallel import run_all
from envbuild.cache.tars import Member
from envbuild.image.build.layouts import LAYOUT_VERSION, unpack
from envbuild.image.build.stub_wheels import StubWheels
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.sources.download import download
from envbuild.model.image_spec import Archive, BuildStep, Layer, Text
from envbuild.model.lock import LockedFile
from envbuild.runtime.engine.step_log import StepLog
from envbuild.runtime.engine.steps import StepRunner
from envbuild.util.reporter import Reporter

Item = Layer | LockedFile
"""Anything that a build keeps in the cache: a layer or a downloaded file."""

DOWNLOADERS = 6  # in addition to one thread for each layer, which mostly waits

# The engine puts these files into every container, and `docker export` includes them.
_ENGINE_FILES = re.compile(r"\.dockerenv|dev/.*|etc/(hostname|hosts|mtab|resolv\.conf)|run/\.containerenv")


@dataclass
class LayerCache:
    """Returns the cached file of any download or layer, after downloading or building it if necessary."""

    cache: Cache
    sources: Sources | None
    """The package sources, or None when offline."""
    snapshots: Mapping[str, str]
    reporter: Reporter
    _: KW_ONLY
    runner: StepRunner | None = None
    """Runs build steps in containers. Without it, only downloads, archives and texts can be made."""
    rebuild: bool = False
    project: Path | None = None
    """The directory of the project whose local packages are built. No other project shares its compile caches."""
    _used: dict[str, Layer] = field(default_factory=dict)
    """The layers that `get` has returned, by key. `rebuild` does not make them a second time."""
    _compiler_lock: AbstractContextManager[object] = field(default_factory=threading.Lock)
    _cores: threading.Semaphore = field(default_factory=lambda: threading.Semaphore((os.cpu_count() or 1) + 1))

    @property
    def used_layers(self) -> list[Layer]:
        return list(self._used.values())

    def missing(self, items: Iterable[Item]) -> list[Item]:
        """Return those of these items that are not cached, and the uncached items that they are made from."""
        found: dict[str, Item] = {}
        pending = deque(items)
        while pending:
            item = pending.popleft()
            key = key_of(item)
            if key not in found and not self._cached(item):
                found[key] = item
                pending += _inputs_of(item)
        return list(found.values())

    def get_all(self, items: Sequence[Item], *other_jobs: Callable[[], object]) -> list[Path]:
        """Return the paths of all the items, making the missing ones concurrently.

        `other_jobs` run at the same time, and may ask for the same items.
        """
        missing = self.missing(items)
        downloads = sorted((item for item in missing if isinstance(item, LockedFile)), key=lambda file: -file.size)
        layers = [item for item in missing if not isinstance(item, LockedFile)]
        jobs: list[Callable[[], object]] = [partial(self.get, item) for item in [*layers, *downloads]]
        run_all([*other_jobs, *jobs], self.cache, workers=len(other_jobs) + len(layers) + DOWNLOADERS)
        return [self.get(item) for item in items]

    def get(self, item: Item) -> Path:
        """Return the path of one item, making it if it is missing."""
        if isinstance(item, LockedFile):
            return download(item, self.snapshots, sources=self.sources, cache=self.cache, reporter=self.reporter)
        key = key_of(item)
        with self.cache.producing(key):
            path = self._cached(item) or self._make(item, key)
            self._used[key] = item
        return path

    def _cached(self, item: Item) -> Path | None:
        if isinstance(item, LockedFile):
            return self.cache.path(item.sha256) if self.cache.has(item.sha256) else None
        key = key_of(item)
        if self.rebuild and key not in self._used:
            return None
        path = self.cache.named(key)
        # The engine checks the hash of each layer that it loads. With no engine, it is checked here.
        return path if path and (self.runner or self.cache.has(path.name)) else None

    def _make(self, layer: Layer, key: str) -> Path:
        match layer:
            case Text():
                return self.cache.put(tars.write(tars.of_files({layer.location[1:]: layer.text.encode()})), key)
            case Archive():
                with self.reporter.step(f"Unpack {layer.name}"):  # unpacks each file as soon as it is downloaded
                    return self.cache.put(unpack(layer, map(self.get, layer.files)), key)
            case BuildStep():
                return self._run(layer, key)

    def _run(self, step: BuildStep, key: str) -> Path:
        assert self.runner
        parents = [self.get(parent) for parent in step.parents]
        self.runner.send_ahead(parents, step.base_image)  # while the inputs are still downloading
        inputs = {path: self.content(entry) for path, entry in step.inputs.items()}
        if step.cache_directory:
            inputs[f"{step.cache_directory}.tar"] = self._compile_cache(step) or b"".join(tars.write([]))
        with (
            self._resources_for(step),
            self.reporter.script(f"Build {step.name}") as show,
            StepLog(self.cache, show) as log,
            StubWheels(self.cache) as stubs,
        ):
            inputs = stubs.with_stubs(inputs) if step.only_unpacks else inputs
            with self.runner.run(step, parents, inputs, log, partial(self._save_compile_cache, step)) as result:
                return self.cache.put(stubs.restore(_relocated(tars.read(result), step)), key)

    def _compile_cache_name(self, step: BuildStep) -> str:
        return records.name_for("compiled", [str(self.project), step.name, *map(key_of, step.parents)])

    def _compile_cache(self, step: BuildStep) -> Path | None:
        return self.cache.named(self._compile_cache_name(step)) if step.cache_directory and not self.rebuild else None

    def _save_compile_cache(self, step: BuildStep, stream: object) -> None:
        self.cache.put(tars.write(tars.read(stream)), self._compile_cache_name(step))

    @contextmanager
    def _resources_for(self, step: BuildStep) -> Iterator[None]:
        """Make a step that compiles wait until no other does, and a step that installs wheels wait for a core."""
        with (
            self._compiler_lock if step.compiles else nullcontext(),
            self._cores if step.only_unpacks else nullcontext(),
        ):
            if step.notice and not self._compile_cache(step):  # with a cache, there may be nothing to compile
                self.reporter.note(step.notice)
            yield

    def content(self, entry: str | Item) -> bytes | Path:
        """Return the content of a build input: the bytes of a text, or the path of a cached item."""
        return entry.encode() if isinstance(entry, str) else self.get(entry)


def forget(cache: Cache, items: Iterable[Item], *, keeping: Iterable[Item]) -> None:
    """Delete these items and their inputs from the cache, except those that `keeping` needs.

    Nothing is deleted while another process uses the cache.
    """
    with cache.alone() as alone:
        if not alone:
            return
        for key in _keys(items) - _keys(keeping):
            (cache.named(key) or cache.path(key)).unlink(missing_ok=True)


def drop_damaged(cache: Cache, items: Iterable[Item]) -> bool:
    """Delete the damaged files among these items and their inputs. Return whether there were any."""
    cached = filter(None, map(cache.named, _keys(items)))
    damaged = [path for path in cached if sha256_of(path) != path.name]
    for path in damaged:
        path.unlink(missing_ok=True)
    return bool(damaged)


def _keys(items: Iterable[Item]) -> set[str]:
    return {key for item in items for key in (key_of(item), *_keys(_inputs_of(item)))}


def key_of(item: Item) -> str:
    """Return the name of an item in the cache. A layer's name is a hash of everything that determines its bytes."""
    contents: list[object]
    match item:
        case LockedFile():
            return item.sha256
        case Text():
            contents = [item.location, item.text]
        case Archive():
            files = [(file.name, file.source, file.filename, file.sha256, file.take) for file in item.files]
            contents = [item.layout, item.site_packages, files]
        case BuildStep():
            inputs = [
                (path, entry if isinstance(entry, str) else [entry.sha256]) for path, entry in item.inputs.items()
            ]
            parents = [item.base_image, *map(key_of, item.parents)]
            contents = [parents, inputs, item.script, item.result, item.location]
    return records.name_for("layer", [LAYOUT_VERSION, item.name, *contents])


def _inputs_of(item: Item) -> list[Item]:
    match item:
        case Archive():
            return list(item.files)
        case BuildStep():
            return [*item.parents, *(entry for entry in item.inputs.values() if not isinstance(entry, str))]
        case _:
            return []


def _relocated(result: Iterable[Member], step: BuildStep) -> Iterator[Member]:
    """Yield a step's result with the paths that it has in the image. The engine's paths start at the result's name."""

    def moved(name: str) -> str:
        return posixpath.normpath(step.location + name.removeprefix(posixpath.basename(step.result))).lstrip("/")

    for info, content in result:
        info.name = moved(info.name)
        if info.islnk():
            info.linkname = moved(info.linkname)
        if not _ENGINE_FILES.fullmatch(info.name):
            yield info, content
