"""Running a build step in a container, and copying its result out."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import TracebackType
from typing import Self

import docker
from docker.errors import DockerException

from envbuild.errors import Abandoned
from envbuild.model import labels
from envbuild.model.image_spec import BuildStep
from envbuild.model.platform import Platform
from envbuild.runtime.engine.client import engine_errors
from envbuild.runtime.engine.container import running
from envbuild.runtime.engine.creation import LABEL, new_name
from envbuild.runtime.engine.known_layers import KnownLayers
from envbuild.runtime.engine.load import Pack, digests_of, load
from envbuild.runtime.engine.save import tar_stream
from envbuild.runtime.engine.script import run_script
from envbuild.runtime.engine.step_log import StepLog
from envbuild.runtime.engine.usage import CACHE_LABEL


class StepRunner:
    """Runs build steps from any thread. Leaving the `with` block removes their temporary images and containers.

    The images are kept until then so that the engine already has their layers when the finished image is loaded.
    """

    def __init__(self, engine: docker.APIClient, pack: Pack, cache_identity: str, platform: Platform) -> None:
        self.engine, self._pack, self._platform, self.known_layers = engine, pack, platform, KnownLayers(engine)
        self._settings = {"Labels": {labels.FORMAT: "1", LABEL: "true", CACHE_LABEL: cache_identity}}
        self._images: dict[tuple[Path, ...], str] = {}
        self._containers: set[str] = set()
        self._locks: dict[object, threading.Lock] = defaultdict(threading.Lock)
        self._guard = threading.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        with self._guard, ExitStack() as all_locks:
            self._closed = True
            for lock in self._locks.values():
                all_locks.enter_context(lock)
            for container in self._containers:
                with suppress(DockerException, OSError):
                    self.engine.remove_container(container, force=True, v=True)
                with suppress(DockerException, OSError):  # another thread may have begun the removal
                    self.engine.wait(container, timeout=60, condition="removed")
            for image in reversed(self._images.values()):
                with suppress(DockerException, OSError):
                    self.engine.remove_image(image)

    def send_ahead(self, layers: Sequence[Path], base_image: str | None) -> None:
        """Load those of these layers that the engine lacks, one at a time, so that two threads never send the same."""
        if self.known_layers.needs_every_layer:
            return
        digests = digests_of(self.engine, layers, base_image)
        lacking = min(len(digests) - self.known_layers.of(digests).depth, len(layers))
        for count in range(len(layers) - lacking, len(layers)):
            self._image_of(tuple(layers[: count + 1]), base_image)

    @contextmanager
    def _creating(self, key: object) -> Iterator[None]:
        """Hold the lock for creating one image or container. Cleanup waits for the lock, so it misses nothing."""
        with self._guard:
            lock = self._locks[key]
        with lock:
            if self._closed:
                raise Abandoned
            yield

    def _image_of(self, layers: tuple[Path, ...], base_image: str | None) -> str:
        with self._creating(layers):
            if layers not in self._images:
                self._images[layers] = load(
                    self.engine,
                    [(LABEL, path) for path in layers],
                    self._settings,
                    architecture=self._platform.architecture,
                    pack=self._pack,
                    base_image=base_image,
                    known_layers=self.known_layers,
                )
            return self._images[layers]

    @contextmanager
    def run(
        self,
        step: BuildStep,
        layers: Sequence[Path],
        inputs: Mapping[str, bytes | Path],
        log: StepLog,
        save_cache: Callable[[object], object],
    ) -> Iterator[object]:
        """Run a step on `layers`, and yield a tar stream of its result, whose paths start with the result's name.

        If the step has a cache directory, `save_cache` is first called with a tar stream of that directory.
        """
        image = self._image_of(tuple(layers), step.base_image)
        name = new_name()
        doing = f"building the {step.name} layer"
        volumes = ["/tmp", step.result] if step.result.startswith("/opt/") else ["/tmp"]
        with ExitStack() as removal, engine_errors(doing):
            with self._creating(name):
                self._containers.add(name)
                container = removal.enter_context(running(self.engine, image, volumes=volumes, name=name))
            self.engine.put_archive(container.name, "/tmp", self._pack(inputs))
            run_script(container, step.script, log, doing)
            if step.cache_directory:
                query = {"path": f"/tmp/{step.cache_directory}"}
                with tar_stream(self.engine, f"containers/{container.name}/archive", query, doing) as cache:
                    save_cache(cache)
            action, query = ("export", {}) if step.result == "/" else ("archive", {"path": step.result})
            with tar_stream(self.engine, f"containers/{container.name}/{action}", query, doing) as result:
                yield result
            # Removing the container takes seconds, which the next step need not wait for.
            threading.Thread(target=removal.pop_all().close, daemon=True).start()
