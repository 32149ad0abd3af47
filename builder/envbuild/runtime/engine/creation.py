"""Creating a temporary container on Docker or Podman, and removing those that a killed process left behind."""

import os
import socket
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import docker
from docker.errors import APIError
from docker.types import DeviceRequest, LogConfig, Mount

from envbuild.runtime.engine import cdi, podman
from envbuild.runtime.engine.client import engine_errors, program_of

LABEL = "envbuild.temporary"
OWNER_LABEL = "envbuild.owner"
WORK_DIRECTORY = "/work"

_WAIT_FOR_INPUT = ["/bin/sh", "-c", "read _"]
_SHARED_MEMORY = 2**30
_SECONDS_TO_START = 600


@dataclass(frozen=True)
class Owner:
    """The user and groups that a container runs as."""

    uid: int
    gid: int
    groups: tuple[int, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ContainerSettings:
    """The settings of a temporary container."""

    name: str
    image: str
    gpu: bool
    directory: Path | None
    """A directory of the host that is mounted as the working directory."""
    volumes: Sequence[str]
    """Directories that get scratch space on the engine's disk, which is faster than its layered file system."""
    kept: Mapping[str, str] = field(default_factory=dict)
    """The path in the container of each named volume. Named volumes outlast the container."""
    owner: Owner | None
    """The user to run as, in place of the image's user."""


def new_name() -> str:
    """Return a unique name for a container."""
    return f"envbuild-{uuid4().hex[:12]}"


def own_labels() -> dict[str, str]:
    """Return the labels that mark a container as temporary and as belonging to this process."""
    return {LABEL: "true", OWNER_LABEL: f"{socket.gethostname()}/{os.getpid()}"}


def create(engine: docker.APIClient, settings: ContainerSettings) -> None:
    """Create a container that has no network, runs until its input closes, and is then removed."""
    if settings.gpu and program_of(engine) == "podman":
        _create_with_podman_api(engine, settings)
    else:
        _create_with_docker_api(engine, settings)


def _create_with_docker_api(engine: docker.APIClient, settings: ContainerSettings) -> None:
    owner, directory = settings.owner, settings.directory
    mounts = [Mount(target, volume) for volume, target in settings.kept.items()]
    if directory:
        mounts.append(Mount(WORK_DIRECTORY, str(directory.resolve()), type="bind"))
    engine.create_container(
        settings.image,
        name=settings.name,
        entrypoint=_WAIT_FOR_INPUT,
        stdin_open=True,
        user=f"{owner.uid}:{owner.gid}" if owner else None,
        volumes=list(settings.volumes),
        # Where NVIDIA's runtime is the engine's default, only this keeps the GPU out.
        environment={} if settings.gpu else {"NVIDIA_VISIBLE_DEVICES": "void"},
        working_dir=WORK_DIRECTORY if directory else None,
        labels=own_labels(),
        healthcheck={"test": ["NONE"]},
        use_config_proxy=False,
        host_config=engine.create_host_config(
            auto_remove=True,
            network_mode="none",
            shm_size=_SHARED_MEMORY,
            group_add=list(map(str, owner.groups)) if owner else None,
            userns_mode="host" if owner else None,  # or an engine that remaps users would shift the ids
            log_config=LogConfig(type="none"),
            device_requests=[DeviceRequest(count=-1, capabilities=[["gpu"]])] if settings.gpu else None,
            mounts=mounts or None,
        ),
    )


def _create_with_podman_api(engine: docker.APIClient, settings: ContainerSettings) -> None:
    kept = [{"Name": volume, "Dest": target} for volume, target in settings.kept.items()]
    specification: dict[str, object] = {
        "name": settings.name,
        "image": settings.image,
        "entrypoint": _WAIT_FOR_INPUT,
        "stdin": True,
        "remove": True,
        "labels": own_labels(),
        "netns": {"nsmode": "none"},
        "shm_size": _SHARED_MEMORY,
        "volumes": [*({"Dest": target} for target in settings.volumes), *kept],
        "devices": [{"path": f"{cdi.GPU_DEVICE}=all"}],
        "selinux_opts": ["disable"],  # SELinux keeps a labelled container from the GPU's device files
    }
    if settings.directory:
        mount = {"type": "bind", "source": str(settings.directory.resolve()), "destination": WORK_DIRECTORY}
        specification |= {"mounts": [mount], "work_dir": WORK_DIRECTORY}
    if owner := settings.owner:
        specification |= {"user": f"{owner.uid}:{owner.gid}", "groups": list(map(str, owner.groups))}
    podman.create_container(engine, specification)


def remove_orphans(engine: docker.APIClient) -> None:
    """Remove containers whose process was killed before it started them. Started containers end by themselves."""
    with engine_errors("looking for leftover containers"):
        for container in engine.containers(all=True, filters={"label": OWNER_LABEL, "status": "created"}):
            host, _, process = container["Labels"][OWNER_LABEL].rpartition("/")
            is_dead = host == socket.gethostname() and process.isdecimal() and not _may_be_running(int(process))
            if is_dead or time.time() - container["Created"] > _SECONDS_TO_START:
                with suppress(APIError):
                    engine.remove_container(container["Id"], v=True)


def _may_be_running(process: int) -> bool:
    try:
        if sys.platform != "win32":  # on Windows, signal 0 is Ctrl-C
            os.kill(process, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True
