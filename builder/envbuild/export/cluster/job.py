"""Describes a job for a cluster, independently of the scheduler."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from envbuild.errors import BadInput
from envbuild.model.environment import Environment
from envbuild.model.platform import Platform
from envbuild.util.credentials import is_allowed, secrets_in_command

# The smallest GPU machines that clouds rent have at least this much.
CPUS_PER_GPU = 2
MEMORY_GIB_PER_GPU = 8


@dataclass(frozen=True)
class JobImage:
    """An environment that a cluster's nodes can access: an image in a registry, a .sif file or a directory."""

    kind: Literal["registry", "sif", "directory"]
    location: str
    """`REPOSITORY@sha256:...`, or a path on the cluster."""
    environment: Environment | None = None
    """The environment that envbuild built. None if the image is not known to come from envbuild."""
    command: tuple[str, ...] = ()
    """The project's default command, if the image has one."""
    code_directory: str | None = None
    """The directory of the project's code in the image, if the image contains the code."""
    variables: dict[str, str] = field(default_factory=dict)
    """The environment variables that the image sets."""
    plain_http: bool = False
    platform: Platform | None = None
    """The platform of an image in a registry. It is needed only if `environment` is None."""


@dataclass(frozen=True)
class ClusterJob:
    """A command to run in an environment on a cluster, with a number of GPUs."""

    name: str
    source: JobImage
    gpus: int
    command: tuple[str, ...]
    """The command to run. If it is empty, the image's default command runs."""

    @property
    def cpus(self) -> int:
        return CPUS_PER_GPU * max(self.gpus, 1)

    @property
    def memory_gib(self) -> int:
        return MEMORY_GIB_PER_GPU * max(self.gpus, 1)


def gpus_for(source: JobImage, requested: int | None) -> int:
    """Return how many GPUs a job gets: the requested number, or by default 1, or 0 for a CPU environment."""
    if source.environment and not source.environment.gpu:
        if requested:
            raise BadInput(
                f"{source.environment.name} is a CPU environment, so its job would leave the GPUs idle. "
                "Make it with --gpu, or leave --gpus out."
            )
        return 0
    return 1 if requested is None else requested


def job_name(text: str) -> str:
    """Turn `text` into a job name that Slurm and Kubernetes both accept, leaving room for Kubernetes' pod suffix."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:50].strip("-") or "job"


def check_command(command: tuple[str, ...], source: JobImage, allowed_secrets: Collection[str] = ()) -> None:
    """Raise `BadInput` if the job's command is missing, cannot run without a shell, or seems to contain a secret."""
    if not (argv := command or source.command):
        raise BadInput("The job needs a command. Put it after `--`, as in `-- python train.py`.")
    if re.search(r"[\ud800-\udfff]", "".join(argv)):
        raise BadInput("The command is not UTF-8 text. Rename the file that it names.")
    if names := [name for name in secrets_in_command(argv) if not is_allowed(name, allowed_secrets)]:
        raise BadInput(
            "The command seems to hold a secret, which would be written into the job's file. Have the program read it "
            f"from a variable. If it is not a secret, add `--allow-secret {names[0]}`."
        )
    if re.match(r"\w+=|[\w.-]+\s", argv[0]):  # the job would fail only after waiting in the queue
        raise BadInput(
            "The command runs without a shell, and its first word is not a program. Write the command with no quotes "
            "around it, as in `-- python train.py`, and put `env` before a NAME=VALUE."
        )
