"""Connecting to the container engine, asking what kind it is, and converting its errors into envbuild's."""

import os
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal

import docker
import requests
import urllib3
from docker.errors import APIError, DockerException
from docker.utils import version_lt

from envbuild.errors import BadInput, BuildFailed, DiskFull, EnvbuildError
from envbuild.runtime.engine import containerd, podman
from envbuild.runtime.engine.errors import EngineUnusable
from envbuild.util.redact import redact
from envbuild.util.tls import accept_common_private_cas

_OLDEST_API = "1.41"  # Docker Engine 20.10, and Podman 4.1
_CONNECT_TIMEOUT = 30
_TIMEOUT = 600  # removing or inspecting a large image can keep a slow disk busy for minutes
_WITHOUT_ENGINE = "`envbuild resolve`, `lock` and `render` work without an engine" + (
    ", and `envbuild make` with `--prefix DIR` installs into a directory." if sys.platform == "linux" else "."
)

Program = Literal["docker", "podman"]


def connect(name: str | None = None) -> docker.APIClient:
    """Connect to the container engine called `name`, which is `docker` or `podman` and defaults to ENVBUILD_ENGINE.

    If neither names an engine, use the engine that the `docker` command would use, and fall back to Podman.
    """
    accept_common_private_cas()
    engine = _find(_requested_engine(name))
    with ExitStack() as on_failure, engine_errors("reporting its version"):
        on_failure.callback(engine.close)
        version = engine.version()
        if version_lt(version["ApiVersion"], _OLDEST_API):
            product, oldest = ("Podman", "4.3") if podman.is_podman(version) else ("Docker Engine", "20.10")
            raise EngineUnusable(f"{product} {version['Version']} is too old", f"Upgrade it to {oldest} or later.")
        if version["Os"] != "linux":
            raise EngineUnusable(
                "Docker is set to run Windows containers", "Switch Docker Desktop to Linux containers."
            )
        on_failure.pop_all()
    return engine


def program_of(engine: docker.APIClient) -> Program:
    """Return the command-line program that matches an engine. DOCKER_HOST may lead to Podman."""
    with engine_errors("reporting its version"):
        return "podman" if podman.is_podman(engine.version()) else "docker"


def describe(engine: docker.APIClient) -> dict[str, Any]:
    """Return what `docker info` shows about an engine."""
    with engine_errors("reporting its settings"):
        return dict(engine.info())


def is_rootless(info: Mapping[str, Any]) -> bool:
    """Return whether an engine runs without root, given the result of `describe`."""
    return "name=rootless" in (info.get("SecurityOptions") or ()) or bool(info.get("Rootless"))


def _requested_engine(name: str | None) -> str:
    """Return the engine that `name` or ENVBUILD_ENGINE asks for, or an empty string if neither does."""
    if name:
        if name not in ("docker", "podman"):
            raise BadInput(f"{name!r} is not a supported container engine. Choose docker or podman.")
        return name
    choice = os.environ.get("ENVBUILD_ENGINE", "").strip().lower()
    if choice not in ("", "docker", "podman"):
        raise BadInput(f"ENVBUILD_ENGINE is {choice!r}. Set it to docker or podman, or unset it.")
    return choice


def _find(choice: str) -> docker.APIClient:
    problem = EngineUnusable("Podman was requested, but there is no `podman` command", "Install Podman.")
    if choice != "podman":
        try:
            docker_engine = docker.from_env(timeout=_CONNECT_TIMEOUT).api
            docker_engine.timeout = _TIMEOUT
            return docker_engine
        except (DockerException, OSError) as error:
            problem = _unreachable(error)
            # If the user named an engine, do not fall back to another.
            if choice or os.environ.get("DOCKER_HOST") or os.environ.get("DOCKER_CONTEXT"):
                raise problem from error
    try:
        if engine := podman.connect(_TIMEOUT):
            return engine
    except EngineUnusable as error:
        if choice:
            raise EngineUnusable(error.cause, f"{error.fix} {_WITHOUT_ENGINE}") from error
        raise EngineUnusable(problem.cause, f"{problem.fix} Also tried: {error.message}") from error
    raise problem


def room_for(engine: docker.APIClient, size: int) -> list[tuple[Path, int]]:
    """Return the directory and the bytes that layers of this size would need in a local engine, for `check_room`.

    The list is empty if the engine is on another machine.
    """
    info = describe(engine)
    directory = images_directory(info)
    if info.get("Name") != socket.gethostname() or not os.access(directory, os.F_OK):
        return []
    copies = 2 if containerd.is_used_by(info) else 1  # containerd keeps each layer both packed and unpacked
    return [(directory, copies * size)]


def images_directory(info: Mapping[str, Any]) -> Path:
    """Return the directory in which an engine keeps its images, given the result of `describe`."""
    return containerd.own_directory(info) or Path(info.get("DockerRootDir") or "")


def _unreachable(error: Exception) -> EngineUnusable:
    where = redact(os.environ.get("DOCKER_HOST", "")) or "its default socket"
    if "paramiko" in str(error):
        return EngineUnusable(
            "Reaching an engine over ssh needs paramiko", "Run `pip install paramiko` in envbuild's environment."
        )
    if "Read timed out" in str(error):
        return EngineUnusable(
            f"The Docker engine at {where} accepts connections, but did not answer in {_CONNECT_TIMEOUT} s",
            "Restart it (`sudo systemctl restart docker`, or Docker Desktop), and try again.",
        )
    if "Permission denied" in str(error):
        return EngineUnusable(
            f"You have no permission to use the Docker engine at {where}",
            f"Run `sudo usermod -aG docker $USER` and log in again, or use rootless Docker. {_WITHOUT_ENGINE}",
        )
    return EngineUnusable(
        f"No Docker engine answers at {where}",
        "Start it (`sudo systemctl start docker`, or open Docker Desktop), "
        f"or install it (https://docs.docker.com/engine/install/) or Podman. {_WITHOUT_ENGINE}",
    )


def failure(activity: str, message: str, *, log: str | None = None) -> EnvbuildError:
    """Return the error for a failure that the engine reported. `log` is the program output that `message` quotes."""
    if "no space left on device" in message.lower():
        return DiskFull(
            f"The engine's disk filled up while {activity}. Free some space (`docker system df` shows what uses it) "
            "and run the command again."
        )
    return BuildFailed(f"The engine failed while {activity}: {message}", log=message if log is None else log)


@contextmanager
def engine_errors(activity: str) -> Iterator[None]:
    """Convert docker-py's exceptions into envbuild's errors. `activity` completes the phrase "failed while ..."."""
    try:
        yield
    except APIError as error:
        raise failure(activity, str(error.explanation or error)) from error
    except (requests.RequestException, urllib3.exceptions.HTTPError, ConnectionError) as error:
        raise EngineUnusable(
            f"The engine stopped answering while {activity}", "Check that it is running (`docker info`) and try again."
        ) from error
