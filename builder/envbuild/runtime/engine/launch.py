"""Building the `docker run` or `podman run` command line that runs a user's command.

The engine's own program is used rather than its API, since the program already forwards terminals, signals and exit
statuses on every system.
"""

import csv
import io
import os
import platform
import shutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import docker

from envbuild.errors import NoEngine
from envbuild.runtime.engine import cdi, podman
from envbuild.runtime.engine.client import Program, describe, engine_errors, is_rootless, program_of
from envbuild.runtime.engine.creation import WORK_DIRECTORY, Owner
from envbuild.runtime.engine.location import is_remote

HOME_LABEL = "envbuild.home"
PROJECT_LABEL = "envbuild.project"


@dataclass(frozen=True)
class EngineTraits:
    """The properties of an engine that affect how its `run` command is written."""

    program: Program
    client: tuple[str, ...]
    """The engine's program, followed by the options that make it connect to this engine."""
    owner: Owner | None
    """The user to run as, so that new files belong to the host's user. None if the engine maps root to that user."""
    memory: int
    """The engine's total memory, in bytes."""
    selinux: bool = False
    remaps_users: bool = False
    remote: bool = False
    confined: bool = False
    """Whether the engine is Ubuntu's snap of Docker, which cannot mount hidden directories such as the cache."""


@dataclass(frozen=True)
class Launch:
    """A user's command, with the image, GPUs, mounts and variables of its container."""

    image: str
    command: tuple[str, ...]
    directory: Path
    home: tuple[str, str]
    """The name of the home volume, and its path in the container."""
    gpus: str | None = None
    """The GPUs to attach: `all`, or a comma-separated list of indexes or UUIDs."""
    terminal: bool = False
    variables: tuple[str, ...] = ()
    """Environment variables as NAME=VALUE, or as NAME to pass on the host's value."""
    volumes: tuple[str, ...] = ()
    ports: tuple[str, ...] = ()
    files: dict[str, Path] = field(default_factory=dict)
    """Files of the host to mount read-only, by their path in the container."""


def traits_of(engine: docker.APIClient) -> EngineTraits:
    """Ask an engine for the properties that affect its `run` command."""
    program = program_of(engine)
    info = describe(engine)
    options = _security_options(info)
    return EngineTraits(
        program=program,
        client=_client(program, engine),
        owner=None if _maps_root_to_user(info) else _owner(),
        memory=info["MemTotal"],
        selinux="selinux" in options,
        remaps_users="userns" in options,
        remote=is_remote(engine),
        confined="/snap/" in info.get("DockerRootDir", ""),
    )


def home_volumes(engine: docker.APIClient) -> dict[str, str | None]:
    """Return the names of envbuild's home volumes, each with its project's directory if it is labelled with one."""
    with engine_errors("listing volumes"):
        found = engine.volumes({"label": HOME_LABEL})["Volumes"] or ()
    return {volume["Name"]: volume["Labels"].get(PROJECT_LABEL) for volume in found}


def create_home_volume(engine: docker.APIClient, volume: str, project: Path) -> bool:
    """Create a project's home volume with its labels unless it exists. Return whether it was created."""
    if volume in home_volumes(engine):
        return False
    with engine_errors(f"making the volume {volume}"):
        engine.create_volume(volume, labels={HOME_LABEL: "1", PROJECT_LABEL: str(project)})
    return True


def mount_options(engine: docker.APIClient) -> list[str]:
    """Return the `run` options, as shell text, with which a container writes to a mounted directory as the user."""
    info = describe(engine)
    options = _security_options(info)
    wanted = {
        '--user "$(id -u):$(id -g)"': sys.platform != "win32" and not _maps_root_to_user(info),
        "--userns host": "userns" in options,
        "--security-opt label=disable": "selinux" in options,
    }
    return [option for option, is_wanted in wanted.items() if is_wanted]


def _security_options(info: Mapping[str, Any]) -> set[str]:
    return {option.removeprefix("name=").partition(",")[0] for option in info.get("SecurityOptions") or ()}


def _maps_root_to_user(info: Mapping[str, Any]) -> bool:
    """Return whether a container's root is the host's user, in which case no other ID can write the user's files."""
    # Docker Desktop shares directories as a rootless engine does, except those of a WSL2 distribution.
    desktop = "Docker Desktop" in info.get("OperatingSystem", "") and "microsoft" not in platform.release().lower()
    return desktop or is_rootless(info)


def command_line(runner: EngineTraits, launch: Launch) -> list[str]:
    """Return the argv of the engine's command that runs `launch`."""
    # Without --init the command would be process 1, which ignores every signal that it has no handler for.
    argv = [*runner.client, "run", "--rm", "--init", "--interactive"]
    if launch.terminal:
        argv.append("--tty")
    for option, value in _options(runner, launch):
        argv += [option, value]
    return [*argv, launch.image, *launch.command]


def _options(runner: EngineTraits, launch: Launch) -> Iterator[tuple[str, str]]:
    if not launch.gpus:
        yield "--env", "NVIDIA_VISIBLE_DEVICES=void"  # in case NVIDIA's runtime is the engine's default
    elif runner.program == "podman":
        yield from (("--device", f"{cdi.GPU_DEVICE}={gpu}") for gpu in launch.gpus.split(","))
    else:
        yield "--gpus", "all" if launch.gpus == "all" else _fields(f"device={launch.gpus}")
    if owner := runner.owner:
        yield "--user", f"{owner.uid}:{owner.gid}"
        yield from (("--group-add", str(group)) for group in owner.groups)
    if runner.remaps_users:
        yield "--userns", "host"
    if runner.selinux:
        yield "--security-opt", "label=disable"  # the alternative would relabel the user's files permanently
    # Half the memory is Linux's own default. It costs nothing until used, and data loaders crash on the engine's 64 MB.
    yield "--shm-size", f"{runner.memory // 2**21}m"
    yield "--mount", _bind(launch.directory, WORK_DIRECTORY)
    yield "--workdir", WORK_DIRECTORY
    yield "--volume", ":".join(launch.home)
    for target, file in launch.files.items():
        yield "--mount", _bind(file, target, "readonly")
    yield from (("--env", variable) for variable in launch.variables)
    yield from (("--volume", volume) for volume in launch.volumes)
    yield from (("--publish", port) for port in launch.ports)


def _bind(source: Path, target: str, *more: str) -> str:
    """Return the value of a --mount option. --volume would split a path at a colon, and create a missing path."""
    return _fields("type=bind", f"source={source}", f"target={target}", *more)


def _fields(*fields: str) -> str:
    """Join fields into one line of CSV, which is how engines parse --mount and --gpus."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(fields)
    return line.getvalue()


def _owner() -> Owner | None:
    """Return the user who ran envbuild. Under sudo, that is the user who called sudo."""
    if sys.platform == "win32":
        return None
    uid = os.environ.get("SUDO_UID", "")
    if os.getuid() == 0 and uid.isdigit():
        return Owner(int(uid), int(os.environ.get("SUDO_GID") or uid))
    return Owner(os.getuid(), os.getgid(), tuple(sorted(set(os.getgroups()) - {os.getgid()})))


def _client(program: Program, engine: docker.APIClient) -> tuple[str, ...]:
    """Return the engine's program, with the options that make it connect to the same engine as the API client."""
    if not shutil.which(program):
        raise NoEngine(f"The engine is running, but the `{program}` command is also needed. Put it on your PATH.")
    # `podman` reads CONTAINER_HOST, but not DOCKER_HOST.
    address = program == "podman" and not isinstance(engine, podman.PodmanClient) and os.environ.get("DOCKER_HOST")
    return (program, "--url", address) if address else (program,)
