"""Making each layer once, as a tar file in the store, with downloads, unpacking and containers side by side."""

import hashlib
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

from envbuild.cache import answers, tars
from envbuild.cache.content import Cache, sha256_of
from envbuild.cache.parallel import run_all
from envbuild.cache.tars import Member
from envbuild.image.build.layouts import LAYOUT_VERSION, unpack
from envbuild.image.build.stub_wheels import Hollower
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.sources.download import download
from envbuild.model.image_spec import Archive, BuildStep, Layer, Text
from envbuild.model.layer_encoding import encode_layer
from envbuild.model.lock import LockedFile
from envbuild.runtime.engine.step_log import StepLog
from envbuild.runtime.engine.steps import StepRunner
from envbuild.util.reporter import Reporter

Item = Layer | LockedFile

DOWNLOADERS = 6  # beside a worker for each layer, which mostly waits

# What the engine puts into every container, and `docker export` takes along.
_ENGINE_FILES = re.compile(r"\.dockerenv|dev/.*|etc/(hostname|hosts|mtab|resolv\.conf)|run/\.containerenv")


@dataclass
class LayerCache:
    """Gives the path in the store of any download or layer, making it first if need be."""

    cache: Cache
    sources: Sources | None
    """None when offline."""
    snapshots: Mapping[str, str]
    reporter: Reporter
    _: KW_ONLY
    runner: StepRunner | None = None
    """Only steps need one."""
    rebuild: bool = False
    project: Path | None = None
    """The directory of the project whose local packages are built. No other project shares its compile caches."""
    _made: set[str] = field(default_factory=set)
    """The keys of the layers that `rebuild` need not make once more."""
    _compiling: AbstractContextManager[object] = field(default_factory=threading.Lock)
    _cores: threading.Semaphore = field(default_factory=lambda: threading.Semaphore((os.cpu_count() or 1) + 1))

    def missing(self, items: Iterable[Item]) -> list[Item]:
        """What the store lacks of these and of all that they are made from."""
        found: dict[str, Item] = {}
        pending = deque(items)
        while pending:
            item = pending.popleft()
            key = key_of(item)
            if key not in found and not self._kept(item):
                found[key] = item
                pending += _ingredients(item)
        return list(found.values())

    def get_all(self, items: Sequence[Item], *beside: Callable[[], object]) -> list[Path]:
        """The paths of all the items, made side by side.

        The jobs `beside` run meanwhile, and may ask for the same items.
        """
        missing = self.missing(items)
        downloads = sorted((item for item in missing if isinstance(item, LockedFile)), key=lambda file: -file.size)
        layers = [item for item in missing if not isinstance(item, LockedFile)]
        jobs: list[Callable[[], object]] = [partial(self.get, item) for item in [*layers, *downloads]]
        run_all([*beside, *jobs], self.cache, workers=len(beside) + len(layers) + DOWNLOADERS)
        return [self.get(item) for item in items]

    def get(self, item: Item) -> Path:
        """The path of one item."""
        if isinstance(item, LockedFile):
            return download(item, self.snapshots, sources=self.sources, cache=self.cache, reporter=self.reporter)
        key = key_of(item)
        with self.cache.producing(key):
            path = self._kept(item) or self._make(item, key)
            self._made.add(key)
        return path

    def _kept(self, item: Item) -> Path | None:
        if isinstance(item, LockedFile):
            return self.cache.path(item.sha256) if self.cache.has(item.sha256) else None
        key = key_of(item)
        if self.rebuild and key not in self._made:
            return None
        path = self.cache.named(key)
        # With no engine to check its hash, it is read here.
        return path if path and (self.runner or self.cache.has(path.name)) else None

    def _make(self, layer: Layer, key: str) -> Path:
        match layer:
            case Text():
                return self.cache.put(tars.write(tars.of_files({layer.location[1:]: layer.text.encode()})), key)
            case Archive():
                with self.reporter.step(f"Unpack {layer.name}"):  # each file as it arrives
                    return self.cache.put(unpack(layer, map(self.get, layer.files)), key)
            case BuildStep():
                assert self.runner
                below = [self.get(other) for other in layer.on]
                self.runner.send_ahead(below, layer.under)  # while the inputs are still on their way
                inputs = {path: self.content(entry) for path, entry in layer.inputs.items()}
                if layer.cache:
                    inputs[f"{layer.cache}.tar"] = self._earlier_cache(layer) or b"".join(tars.write([]))
                with (
                    self._turn(layer),
                    self.reporter.script(f"Build {layer.name}") as show,
                    StepLog(self.cache, show) as log,
                    Hollower(self.cache) as hollower,
                ):
                    inputs = hollower.hollowed(inputs) if layer.only_unpacks else inputs
                    with self.runner.run(layer, below, inputs, log, partial(self._save_cache, layer)) as result:
                        return self.cache.put(hollower.packed(_placed(tars.read(result), layer)), key)

    def _cache_name(self, step: BuildStep) -> str:
        return answers.name_for("compiled", [str(self.project), step.name, *map(key_of, step.on)])

    def _earlier_cache(self, step: BuildStep) -> Path | None:
        return self.cache.named(self._cache_name(step)) if step.cache and not self.rebuild else None

    def _save_cache(self, step: BuildStep, stream: object) -> None:
        self.cache.put(tars.write(tars.read(stream)), self._cache_name(step))

    @contextmanager
    def _turn(self, step: BuildStep) -> Iterator[None]:
        """Wait until no other step compiles, if this one does. Groups of wheels wait for a core."""
        with self._compiling if step.compiles else nullcontext(), self._cores if step.only_unpacks else nullcontext():
            if step.notice and not self._earlier_cache(step):  # with one, there may be nothing to compile
                self.reporter.note(step.notice)
            yield

    def content(self, entry: str | Item) -> bytes | Path:
        """What goes into a build's directory for an entry: a text's bytes, or an item's path."""
        return entry.encode() if isinstance(entry, str) else self.get(entry)


def forget(cache: Cache, items: Iterable[Item], *, keeping: Iterable[Item]) -> None:
    """Remove these and all that they are made from, but for what `keeping` needs. Not while others use the store."""
    with cache.alone() as alone:
        if not alone:
            return
        for key in _keys(items) - _keys(keeping):
            (cache.named(key) or cache.path(key)).unlink(missing_ok=True)


def drop_damaged(cache: Cache, items: Iterable[Item]) -> bool:
    """Remove those of these layers, and of those that they are made from, that are damaged. Whether any was."""
    kept = filter(None, map(cache.named, _keys(items)))
    damaged = [path for path in kept if sha256_of(path) != path.name]
    for path in damaged:
        path.unlink(missing_ok=True)
    return bool(damaged)


def _keys(items: Iterable[Item]) -> set[str]:
    return {key for item in items for key in (key_of(item), *_keys(_ingredients(item)))}


def key_of(item: Item) -> str:
    """The name under which the store keeps an item. A layer's changes with anything that it is made from."""
    if isinstance(item, LockedFile):
        return item.sha256
    return "layer-" + hashlib.sha256(f"({LAYOUT_VERSION}, {encode_layer(item)})".encode()).hexdigest()


def _ingredients(item: Item) -> list[Item]:
    match item:
        case Archive():
            return list(item.files)
        case BuildStep():
            return [*item.on, *(entry for entry in item.inputs.values() if not isinstance(entry, str))]
        case _:
            return []


def _placed(result: Iterable[Member], step: BuildStep) -> Iterator[Member]:
    """A step's result, with its members named from the root. The engine names them from the result's own name down."""

    def moved(name: str) -> str:
        return posixpath.normpath(step.location + name.removeprefix(posixpath.basename(step.result))).lstrip("/")

    for info, content in result:
        info.name = moved(info.name)
        if info.islnk():
            info.linkname = moved(info.linkname)
        if not _ENGINE_FILES.fullmatch(info.name):
            yield info, content
