"""A throwaway container, and commands in it that each have a deadline."""

import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import docker
from docker.errors import APIError, DockerException, NotFound
from docker.utils.socket import STDOUT, frames_iter

from envbuild.errors import BadInput, BuildFailed
from envbuild.model import oci
from envbuild.runtime.engine import images
from envbuild.runtime.engine.client import engine_errors
from envbuild.runtime.engine.creation import (
    LABEL,
    OWNER_LABEL,
    WORK_DIRECTORY,
    Owner,
    Settings,
    create,
    new_name,
    own_labels,
    remove_orphans,
)
from envbuild.runtime.engine.gpu import GpuNotAttached, not_attached

__all__ = [
    "LABEL",
    "OWNER_LABEL",
    "WORK_DIRECTORY",
    "Container",
    "GpuNotAttached",
    "copy_out",
    "image_variables",
    "remove_orphans",
    "running",
]

_STATUS_POLLS = 100

Sink = Callable[[bytes], object]


@dataclass(frozen=True)
class Container:
    """A running container."""

    engine: docker.APIClient
    name: str

    def execute(
        self,
        command: str,
        stdin: bytes,
        *,
        stdout: Sink,
        stderr: Sink,
        deadline: float,
        renew: Callable[[], bool] = lambda: False,
    ) -> int | None:
        """Run a shell command. Gives its exit status, or None if it was killed after `deadline` seconds.

        `renew` is asked at the deadline, in another thread, whether the command may have as long again.
        """
        # The API can neither stop an exec nor close its input on every transport. So the shell records its process
        # group, and `head` ends the input by count.
        group = f"/dev/shm/envbuild-{uuid4().hex}"
        feed = f"head -c {len(stdin)} | " if stdin else ""
        wrapper = f'echo $$ >{group}; {feed}/bin/sh -c "$0"'
        expired, ended = threading.Event(), threading.Event()

        def watch() -> None:
            while not ended.wait(deadline):
                if not renew() and not ended.is_set():
                    stop()
                    return

        def stop() -> None:
            expired.set()
            with suppress(DockerException, OSError):
                kill = ["/bin/sh", "-c", f"read group <{group}; kill -9 -$group"]
                self.engine.exec_start(self.engine.exec_create(self.name, kill)["Id"])
            _hang_up(stream)

        with engine_errors("running a command in a container"):
            run = self.engine.exec_create(self.name, ["/bin/sh", "-c", wrapper, command], stdin=bool(stdin))["Id"]
            stream = self.engine.exec_start(run, socket=True)
            threading.Thread(target=watch, daemon=True).start()
            try:
                _socket(stream).settimeout(None)
                with suppress(ConnectionError):  # a command may end without reading its input
                    _socket(stream).sendall(stdin)
                for channel, data in frames_iter(stream, tty=False):
                    sink = stdout if channel == STDOUT else stderr
                    sink(data)
            finally:
                ended.set()
                _close(stream)
            return None if expired.is_set() else self._status(run)

    def _status(self, run: str) -> int:
        """A command's exit status. The engine may close its output a moment before it knows that."""
        for _ in range(_STATUS_POLLS):
            state = self.engine.exec_inspect(run)
            if not state["Running"] and state["ExitCode"] is not None:
                return int(state["ExitCode"])
            time.sleep(0.1)
        raise BuildFailed("The connection to a command in a container broke before it ended. Try again.")


def image_variables(engine: docker.APIClient, image: str) -> dict[str, str]:
    """The environment variables that a local image sets."""
    return oci.parse_env((images.inspect(engine, image).get("Config") or {}).get("Env"))


def copy_out(engine: docker.APIClient, image: str, path: str, *, most: int) -> bytes:
    """The start of a tar file of a path in an image, or nothing if it has none. The container is never started."""
    images.inspect(engine, image)
    name, packed = new_name(), bytearray()
    try:
        with engine_errors(f"reading {path} in {image}"), suppress(NotFound):
            engine.create_container(image, name=name, entrypoint=["/none"], labels=own_labels())
            for chunk in engine.get_archive(name, path)[0]:
                packed += chunk
                if len(packed) > most:
                    break
    finally:
        with suppress(DockerException, OSError):
            engine.remove_container(name, force=True, v=True)
    return bytes(packed)


@contextmanager
def running(
    engine: docker.APIClient,
    image: str,
    *,
    gpu: bool = False,
    directory: Path | None = None,
    volumes: Sequence[str] = (),
    kept: Mapping[str, str] | None = None,
    owner: Owner | None = None,
    name: str | None = None,
) -> Iterator[Container]:
    """A container with no network. `directory`, from the host, becomes its working directory. `volumes` are
    directories in it that get scratch space on the engine's own disk, which is faster than its layered file system.
    `kept` gives the directory of each named volume, which outlasts it. `owner` runs in it in place of the image's user.

    Its first process waits on our connection to its input, so it ends and is removed even if this process is killed.
    """
    images.inspect(engine, image)  # for its error, if there is no such image
    name = name or new_name()
    stream = None
    try:
        with engine_errors(f"starting a container of {image}"):
            try:
                create(
                    engine,
                    Settings(
                        name=name,
                        image=image,
                        gpu=gpu,
                        directory=directory,
                        volumes=volumes,
                        kept=kept or {},
                        owner=owner,
                    ),
                )
                stream = engine.attach_socket(name, params={"stdin": 1, "stream": 1})
                engine.start(name)
            except APIError as error:
                reason = str(error.explanation or error)
                if "/bin/sh" in reason:
                    raise BadInput(
                        f"{image} has no /bin/sh, which the checks need. Add a shell to a copy of it."
                    ) from error
                if gpu:
                    raise not_attached(engine, reason) from error
                raise
        yield Container(engine, name)
    finally:
        # By name, since Ctrl-C may come between the engine's creating it and our learning its id.
        with suppress(DockerException, OSError):
            engine.remove_container(name, force=True, v=True)
        if stream is not None:
            _close(stream)


def _socket(stream: Any) -> Any:
    """The socket under a stream.

    docker-py wraps a Unix or TCP one in a file object, and gives the others as they are.
    """
    return getattr(stream, "_sock", None) or stream


def _hang_up(stream: Any) -> None:
    with suppress(OSError, RuntimeError, AttributeError):  # already closed
        _socket(stream).shutdown(socket.SHUT_RDWR)


def _close(stream: Any) -> None:
    _hang_up(stream)
    if response := getattr(stream, "_response", None):
        response.close()
    stream.close()
