"""Building the engine's command line for a user's job."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from envbuild.cache.content import Cache
from envbuild.errors import BadInput
from envbuild.image.render import workspace
from envbuild.model.application import Application
from envbuild.pipeline.image import Image
from envbuild.pipeline.run.driver import ask_driver
from envbuild.pipeline.run.gpus import with_gpus
from envbuild.pipeline.run.home import HOME_VOLUME, check_homes_exist, project_home
from envbuild.runtime.engine.creation import Owner
from envbuild.runtime.engine.launch import Launch, command_line, traits_of

_CHECKOUT = "/checkout"
_GPUS = re.compile(r"all|none|(\d+|(GPU|MIG)-[\w/-]+)(,(\d+|(GPU|MIG)-[\w/-]+))*")
_PORT = re.compile(r"(?:(\d{1,3}(?:\.\d{1,3}){3}):)?(?:(\d{1,5}):)?(\d{1,5})")
_VOLUME = re.compile(r"((?:[A-Za-z]:[\\/])?[^:]+):(/[^:]*)(:[\w,]+)?")


@dataclass(frozen=True, kw_only=True)
class RunJob:
    """A command to run, with the GPUs, variables, volumes and ports that its container gets."""

    command: tuple[str, ...]
    directory: Path
    terminal: bool = False
    gpus: str | None = None
    """The value of `--gpus`. If it is None, a GPU image gets every usable GPU and a CPU image gets none."""
    variables: tuple[str, ...] = ()
    volumes: tuple[str, ...] = ()
    ports: tuple[str, ...] = ()
    checkout: Path | None = None
    """The project directory that the image's local packages were built from, if it has any."""

    def as_application(self) -> Application:
        """Return the command and those variables that were given with a value."""
        return Application(
            command=self.command, variables=dict(text.split("=", 1) for text in self.variables if "=" in text)
        )


def checked(job: RunJob) -> RunJob:
    """Validate a job before the build, and return it with its volumes and ports in the engine's full syntax."""
    if job.gpus is not None and not _GPUS.fullmatch(job.gpus):
        raise BadInput(f"--gpus {job.gpus!r} is not understood. Give all, none, or indexes such as 0 or 0,2.")
    if any(not re.match(r"[^\s=]+(=|$)", variable) for variable in job.variables):
        raise BadInput(
            "--env takes NAME=VALUE, or NAME alone to pass on the value from your shell."
        )  # not echoed: it may hold a secret
    if job.directory == job.directory.parent:
        raise BadInput(
            "This would mount the whole file system in the container. Change to your project's directory first."
        )
    return replace(job, volumes=tuple(map(_volume, job.volumes)), ports=tuple(map(_port, job.ports)))


def prepare(job: RunJob, image: Image) -> list[str]:
    """Create the job's home volume and account files, and return the command line that runs the job."""
    services = image.services
    engine, reporter, environment = services.engine, services.reporter, image.environment
    runner = traits_of(engine)
    if runner.remote:
        reporter.warn(
            f"The engine is on another machine, so it mounts that machine's {job.directory}, and not this one."
        )

    check_homes_exist(engine, [volume.partition(":")[0] for volume in job.volumes])
    home = project_home(job.directory, engine, environment, runner.owner, reporter)
    variables = [f"{name}={value}" for name, value in workspace.variables(environment).items()]
    can_mount_cache = not (runner.remote or runner.confined)
    accounts = _accounts(runner.owner, services.cache) if runner.owner and runner.owner.uid and can_mount_cache else {}
    volumes = job.volumes
    if job.checkout and job.checkout.resolve() != job.directory.resolve():  # the command is run in a directory below it
        volumes += (f"{job.checkout.resolve()}:{_CHECKOUT}:ro",)
        variables.append(f"{workspace.CHECKOUT_VARIABLE}={_CHECKOUT}")
    launch = Launch(
        image=image.id,
        command=job.command,
        directory=job.directory,
        home=(home, workspace.HOME),
        gpus=job.gpus,
        terminal=job.terminal,
        variables=(*variables, *job.variables),
        volumes=volumes,
        ports=job.ports,
        files=accounts,
    )
    query_driver = partial(ask_driver, engine, runner)
    return command_line(
        runner, with_gpus(launch, environment, services, query_driver=query_driver, remote=runner.remote)
    )


def _accounts(owner: Owner, cache: Cache) -> dict[str, Path]:
    """Write /etc/passwd and /etc/group for the user: ssh, git and Python's `pwd` fail for an id with no name."""
    names = {0: "root", owner.gid: "user"} | {group: f"group{group}" for group in owner.groups if group}
    texts = {
        "/etc/passwd": f"root:x:0:0::/root:/bin/bash\nuser:x:{owner.uid}:{owner.gid}::{workspace.HOME}:/bin/bash\n",
        "/etc/group": "".join(f"{name}:x:{group}:\n" for group, name in names.items()),
    }
    files = {location: cache.put([text.encode()]) for location, text in texts.items()}
    for file in files.values():
        file.chmod(0o644)  # under sudo they are root's
    return files


def _volume(text: str) -> str:
    if not (match := _VOLUME.fullmatch(text)):
        raise BadInput(f"--volume {text!r} is not understood. Give DIR:/PATH or DIR:/PATH:ro.")
    if HOME_VOLUME.fullmatch(match[1]):  # even if the project has a file of that name, which could link anywhere
        return text
    source = Path(match[1]).expanduser()
    if not source.exists():  # the engine would create it, owned by root
        raise BadInput(f"--volume: there is no {source}. Create it first, or fix the path.")
    return f"{source.resolve()}:{match[2]}{match[3] or ''}"


def _port(text: str) -> str:
    """Expand a port mapping. It binds to loopback by default, whereas the engines would bind to every interface."""
    match = _PORT.fullmatch(text)
    if not match or not all(0 < int(port) < 2**16 for port in match.groups()[1:] if port):
        raise BadInput(f"--publish {text!r} is not understood. Give PORT, HOST_PORT:PORT or ADDRESS:HOST_PORT:PORT.")
    return f"{match[1] or '127.0.0.1'}:{match[2] or match[3]}:{match[3]}"
