"""The `docker run` or `podman run` line for a user's own command.

The engine's own client runs it, since that already passes on terminals, signals and exit statuses on every system.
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
from envbuild.runtime.engine import cdi
from envbuild.runtime.engine.client import Program, chosen, describe, engine_errors, is_rootless, program_of
from envbuild.runtime.engine.creation import WORK_DIRECTORY, Owner
from envbuild.runtime.engine.location import is_remote

HOME_LABEL = "envbuild.home"
PROJECT_LABEL = "envbuild.project"


@dataclass(frozen=True)
class Runner:
    """An engine, as far as it decides how its `run` command is written."""

    program: Program
    client: tuple[str, ...]
    """The command, with the options that lead it to this engine."""
    owner: Owner | None
    """Who must run in the container for its files to be the user's. None where the engine maps its root to them."""
    memory: int
    selinux: bool = False
    remaps_users: bool = False
    remote: bool = False
    confined: bool = False
    """Ubuntu's snap of Docker cannot mount from hidden directories, such as the store."""


@dataclass(frozen=True)
class Launch:
    """A user's command, and all that its container gets."""

    image: str
    command: tuple[str, ...]
    directory: Path
    home: tuple[str, str]
    """A volume, and its place in the container."""
    gpus: str | None = None
    """`all`, or indexes or UUIDs with commas."""
    terminal: bool = False
    variables: tuple[str, ...] = ()
    """NAME=VALUE, or NAME for the client's own value."""
    volumes: tuple[str, ...] = ()
    ports: tuple[str, ...] = ()
    files: dict[str, Path] = field(default_factory=dict)
    """Read-only, by their place in the container."""


def runner_of(engine: docker.APIClient) -> Runner:
    """Ask an engine what kind it is."""
    program = program_of(engine)
    about = describe(engine)
    options = _security_options(about)
    return Runner(
        program=program,
        client=_client(program),
        owner=None if _maps_root_to_user(about) else _owner(),
        memory=about["MemTotal"],
        selinux="selinux" in options,
        remaps_users="userns" in options,
        remote=is_remote(engine),
        confined="/snap/" in about.get("DockerRootDir", ""),
    )


def home_volumes(engine: docker.APIClient) -> dict[str, str | None]:
    """Return envbuild's volumes, each with its project's directory, or None for one that all projects once shared."""
    with engine_errors("listing volumes"):
        found = engine.volumes({"label": HOME_LABEL})["Volumes"] or ()
    return {volume["Name"]: volume["Labels"].get(PROJECT_LABEL) for volume in found}


def keep_home(engine: docker.APIClient, volume: str, project: Path) -> bool:
    """Create a project's volume if it is missing, and return whether it was. The engine would not label it."""
    if volume in home_volumes(engine):
        return False
    with engine_errors(f"making the volume {volume}"):
        engine.create_volume(volume, labels={HOME_LABEL: "1", PROJECT_LABEL: str(project)})
    return True


def mount_options(engine: docker.APIClient) -> list[str]:
    """Return the `run` options, as shell text, with which a container writes to a mounted directory as the user."""
    about = describe(engine)
    options = _security_options(about)
    wanted = {
        '--user "$(id -u):$(id -g)"': sys.platform != "win32" and not _maps_root_to_user(about),
        "--userns host": "userns" in options,
        "--security-opt label=disable": "selinux" in options,
    }
    return [option for option, is_wanted in wanted.items() if is_wanted]


def _security_options(about: Mapping[str, Any]) -> set[str]:
    return {option.removeprefix("name=").partition(",")[0] for option in about.get("SecurityOptions") or ()}


def _maps_root_to_user(about: Mapping[str, Any]) -> bool:
    """Whether a container's root is the user on the host. Any other user ID then cannot write to the user's files."""
    # Docker Desktop shares directories as a rootless engine does, except those of a WSL2 distribution.
    desktop = "Docker Desktop" in about.get("OperatingSystem", "") and "microsoft" not in platform.release().lower()
    return desktop or is_rootless(about)


def command_line(runner: Runner, launch: Launch) -> list[str]:
    """The engine's command that runs `launch`."""
    # A command that is the container's first process ignores every signal that it has no handler for: hence --init.
    line = [*runner.client, "run", "--rm", "--init", "--interactive"]
    if launch.terminal:
        line.append("--tty")
    for option, value in _options(runner, launch):
        line += [option, value]
    return [*line, launch.image, *launch.command]


def _options(runner: Runner, launch: Launch) -> Iterator[tuple[str, str]]:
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
        yield "--security-opt", "label=disable"  # the other way is to relabel the user's directory for good
    # As much as Linux itself allows. It costs nothing until used, and data loaders die on the engines' 64 MB.
    yield "--shm-size", f"{runner.memory // 2**21}m"
    yield "--mount", _bind(launch.directory, WORK_DIRECTORY)
    yield "--workdir", WORK_DIRECTORY
    yield "--volume", ":".join(launch.home)
    for location, file in launch.files.items():
        yield "--mount", _bind(file, location, "readonly")
    yield from (("--env", variable) for variable in launch.variables)
    yield from (("--volume", volume) for volume in launch.volumes)
    yield from (("--publish", port) for port in launch.ports)


def _bind(source: Path, location: str, *more: str) -> str:
    """The value of a --mount option. --volume would split a path at a colon, and make a missing one as root."""
    return _fields("type=bind", f"source={source}", f"target={location}", *more)


def _fields(*fields: str) -> str:
    """One line of CSV, which is how the engines read these options."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(fields)
    return line.getvalue()


def _owner() -> Owner | None:
    """The user who typed the command, also under sudo."""
    if sys.platform == "win32":
        return None
    uid = os.environ.get("SUDO_UID", "")
    if os.getuid() == 0 and uid.isdigit():
        return Owner(int(uid), int(os.environ.get("SUDO_GID") or uid))
    return Owner(os.getuid(), os.getgid(), tuple(sorted(set(os.getgroups()) - {os.getgid()})))


def _client(program: Program) -> tuple[str, ...]:
    """The engine's own command, with the options that lead it to the engine that we found."""
    if not shutil.which(program):
        raise NoEngine(f"The engine answers, but this needs the `{program}` command as well. Put it on your PATH.")
    # `podman` reads CONTAINER_HOST, but not DOCKER_HOST.
    address = program == "podman" and chosen() != "podman" and os.environ.get("DOCKER_HOST")
    return (program, "--url", address) if address else (program,)
