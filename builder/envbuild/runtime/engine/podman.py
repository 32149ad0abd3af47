"""Connecting to Podman, which implements Docker's API but runs no daemon unless one is started."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import docker
from docker.errors import DockerException, create_api_error_from_http_exception
from requests import HTTPError

from envbuild.runtime.engine.errors import EngineUnusable
from envbuild.util import process

_SECONDS_TO_START = 60
_SECONDS_IDLE = 10


class PodmanClient(docker.APIClient):
    """A connection to the engine that the `podman` command uses by default."""


def is_podman(version: Mapping[str, Any]) -> bool:
    """Return whether an engine is Podman, given its response to /version."""
    return any(part["Name"].startswith("Podman") for part in version.get("Components") or ())


def connect(timeout: int) -> PodmanClient | None:
    """Connect to the engine that the `podman` command would use. Return None if there is no such command."""
    program = shutil.which("podman")
    try:
        if address := os.environ.get("CONTAINER_HOST"):
            return PodmanClient(address, timeout=timeout)
        if not program:
            return None
        if sys.platform == "linux":
            return _Service(program, timeout)
        return PodmanClient(_machine_address(program), timeout=timeout)
    except (DockerException, OSError) as error:
        fix = "Run `podman machine start`, or check CONTAINER_HOST if you have set it."
        raise EngineUnusable("Podman does not answer", fix) from error


def create_container(engine: docker.APIClient, specification: Mapping[str, object]) -> None:
    """Create a container through Podman's own API, since its Docker-compatible API silently ignores GPU requests."""
    reply = engine.post(
        f"{engine.base_url}/v4.0.0/libpod/containers/create", json=specification, timeout=engine.timeout
    )
    try:
        reply.raise_for_status()
    except HTTPError as error:
        create_api_error_from_http_exception(error)


class _Service(PodmanClient):
    """A client that starts its own `podman system service` on a private socket, and stops it when closed."""

    def __init__(self, program: str, timeout: int) -> None:
        with ExitStack() as stack:
            directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="envbuild-")))
            address, log = f"unix://{directory / 'podman.sock'}", directory / "log"
            argv = [program, "system", "service", f"--time={_SECONDS_IDLE}", address]
            with log.open("wb") as output:
                # The service gets its own session, so that it survives Ctrl-C and can remove our containers.
                service = process.start(
                    argv,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
            stack.callback(service.wait)
            stack.callback(service.terminate)
            deadline = time.monotonic() + _SECONDS_TO_START
            while not (directory / "podman.sock").exists():
                if service.poll() is not None or time.monotonic() > deadline:
                    text = log.read_text(errors="replace")
                    process.log_failure(argv, service.returncode, text)
                    output_end = " ".join(text.splitlines()[-3:]) or "it printed nothing"
                    raise EngineUnusable(
                        f"Podman does not start: {output_end.rstrip('.')}", "Check that `podman info` works."
                    )
                time.sleep(0.02)
            super().__init__(address, timeout=timeout)
            # An open request keeps the service from idling out. If this process is killed, the service then ends too.
            stack.callback(self.events(filters={"event": "renumber"}).close)
            self._owned = stack.pop_all()

    def close(self) -> None:
        self._owned.close()
        super().close()


def _machine_address(program: str) -> str:
    """Return the API address of the virtual machine that Podman uses on macOS and Windows."""
    try:
        result = process.run([program, "machine", "inspect"], timeout=60)
        result.check_returncode()
        connections = json.loads(result.stdout)[0]["ConnectionInfo"]
        if pipe := connections.get("PodmanPipe"):
            return "npipe://" + str(pipe["Path"]).replace("\\", "/")
        return f"unix://{connections['PodmanSocket']['Path']}"
    except (subprocess.SubprocessError, ValueError, LookupError, TypeError) as error:
        raise DockerException("Podman has no machine") from error
