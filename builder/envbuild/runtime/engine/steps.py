"""Running a build step in a container, and taking its result out."""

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
from envbuild.runtime.engine.client import engine_errors
from envbuild.runtime.engine.container import running
from envbuild.runtime.engine.creation import LABEL, new_name
from envbuild.runtime.engine.known_layers import KnownLayers
from envbuild.runtime.engine.load import Pack, digests_of, load
from envbuild.runtime.engine.saving import tar_stream
from envbuild.runtime.engine.script import run_script
from envbuild.runtime.engine.step_log import StepLog
from envbuild.runtime.engine.usage import CACHE_LABEL


class StepRunner:
    """Runs build steps, and on leaving removes the images and containers that they needed, in whichever thread.

    The images stay until then so that the finished image finds their layers already in the engine.
    """

    def __init__(self, engine: docker.APIClient, pack: Pack, cache: str) -> None:
        self._engine, self._pack, self.known_layers = engine, pack, KnownLayers(engine)
        self._config = {"Labels": {labels.FORMAT: "1", LABEL: "true", CACHE_LABEL: cache}}
        self._images: dict[tuple[Path, ...], str] = {}
        self._containers: set[str] = set()
        self._turns: dict[object, threading.Lock] = defaultdict(threading.Lock)
        self._guard = threading.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        with self._guard, ExitStack() as all_made:
            self._closed = True
            for turn in self._turns.values():
                all_made.enter_context(turn)
            for container in self._containers:
                with suppress(DockerException, OSError):
                    self._engine.remove_container(container, force=True, v=True)
                with suppress(DockerException, OSError):  # another thread may have begun the removal
                    self._engine.wait(container, timeout=60, condition="removed")
            for image in reversed(self._images.values()):
                with suppress(DockerException, OSError):
                    self._engine.remove_image(image)

    def send_ahead(self, layers: Sequence[Path], under: str | None) -> None:
        """Give the engine those of these layers that it lacks, one at a time, so that threads never send one twice."""
        if self.known_layers.wants_every_layer:
            return
        digests = digests_of(self._engine, layers, under)
        lacking = min(len(digests) - self.known_layers.of(digests).layers, len(layers))
        for count in range(len(layers) - lacking, len(layers)):
            self._image_of(tuple(layers[: count + 1]), under)

    @contextmanager
    def _making(self, what: object) -> Iterator[None]:
        """The sole right to make an image or a container. Leaving waits for it, so that it is removed too."""
        with self._guard:
            turn = self._turns[what]
        with turn:
            if self._closed:
                raise Abandoned
            yield

    def _image_of(self, layers: tuple[Path, ...], under: str | None) -> str:
        with self._making(layers):
            if layers not in self._images:
                lines = [(LABEL, path) for path in layers]
                self._images[layers] = load(
                    self._engine, lines, self._config, pack=self._pack, under=under, known_layers=self.known_layers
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
        """Yield a readable tar stream of the step's result, whose names start with the result's own.

        If the step has a cache directory, `save_cache` is first called with a tar stream of that directory.
        """
        image = self._image_of(tuple(layers), step.under)
        name = new_name()
        doing = f"building the {step.name} layer"
        volumes = ["/tmp", step.result] if step.result.startswith("/opt/") else ["/tmp"]
        with ExitStack() as removal, engine_errors(doing):
            with self._making(name):
                self._containers.add(name)
                container = removal.enter_context(running(self._engine, image, volumes=volumes, name=name))
            self._engine.put_archive(container.name, "/tmp", self._pack(inputs))
            run_script(container, step.script, log, doing)
            if step.cache:
                query = {"path": f"/tmp/{step.cache}"}
                with tar_stream(self._engine, f"containers/{container.name}/archive", query, doing) as cache:
                    save_cache(cache)
            action, query = ("export", {}) if step.result == "/" else ("archive", {"path": step.result})
            with tar_stream(self._engine, f"containers/{container.name}/{action}", query, doing) as result:
                yield result
            # Deleting its files takes seconds, which the next step need not wait for.
            threading.Thread(target=removal.pop_all().close, daemon=True).start()
