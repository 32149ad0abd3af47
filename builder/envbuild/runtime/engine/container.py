"""Starting a temporary container, and running commands in it with a timeout."""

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
    ContainerSettings,
    Owner,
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
        """Run a shell command, and return its exit status, or None if it was killed after `deadline` seconds.

        When the time is up, `renew` is called in another thread. If it returns true, the command gets as long again.
        """
        # The API cannot stop a command, and not every transport can close its input. So the shell records its process
        # group for `kill`, and `head` ends the input after the right number of bytes.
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
            exec_id = self.engine.exec_create(self.name, ["/bin/sh", "-c", wrapper, command], stdin=bool(stdin))["Id"]
            stream = self.engine.exec_start(exec_id, socket=True)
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
            return None if expired.is_set() else self._status(exec_id)

    def _status(self, exec_id: str) -> int:
        """Return a command's exit status. The engine may close the output a moment before it knows the status."""
        for _ in range(_STATUS_POLLS):
            state = self.engine.exec_inspect(exec_id)
            if not state["Running"] and state["ExitCode"] is not None:
                return int(state["ExitCode"])
            time.sleep(0.1)
        raise BuildFailed("The connection to a command in a container was lost before the command ended. Try again.")


def image_variables(engine: docker.APIClient, image: str) -> dict[str, str]:
    """Return the environment variables that an image in the engine sets."""
    return oci.parse_env((images.inspect(engine, image).get("Config") or {}).get("Env"))


def copy_out(engine: docker.APIClient, image: str, path: str, *, most: int) -> bytes:
    """Return about the first `most` bytes of a tar file of a path in an image, without running the image.

    The result is empty if the image has no such path.
    """
    images.inspect(engine, image)
    name, archive = new_name(), bytearray()
    try:
        with engine_errors(f"reading {path} in {image}"), suppress(NotFound):
            engine.create_container(image, name=name, entrypoint=["/none"], labels=own_labels())
            for chunk in engine.get_archive(name, path)[0]:
                archive += chunk
                if len(archive) > most:
                    break
    finally:
        with suppress(DockerException, OSError):
            engine.remove_container(name, force=True, v=True)
    return bytes(archive)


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
    """Start a container with no network, and remove it when the block ends. `ContainerSettings` explains the options.

    The container's first process waits for input from this process, so the container ends and is removed even if this
    process is killed.
    """
    images.inspect(engine, image)  # raises a clear error if there is no such image
    name = name or new_name()
    stream = None
    try:
        with engine_errors(f"starting a container of {image}"):
            try:
                create(
                    engine,
                    ContainerSettings(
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
        # Remove it by name, since Ctrl-C may come after the engine has created it and before its ID is known.
        with suppress(DockerException, OSError):
            engine.remove_container(name, force=True, v=True)
        if stream is not None:
            _close(stream)


def _socket(stream: Any) -> Any:
    """Return the socket of a stream. docker-py wraps Unix and TCP sockets in a file object, but no others."""
    return getattr(stream, "_sock", None) or stream


def _hang_up(stream: Any) -> None:
    with suppress(OSError, RuntimeError, AttributeError):  # already closed
        _socket(stream).shutdown(socket.SHUT_RDWR)


def _close(stream: Any) -> None:
    _hang_up(stream)
    if response := getattr(stream, "_response", None):
        response.close()
    stream.close()
