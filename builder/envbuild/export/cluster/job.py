"""What a cluster is asked to run."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from envbuild.errors import BadInput
from envbuild.model.environment import Environment
from envbuild.util.credentials import is_allowed, secrets_in_command

CPUS, MEMORY_GIB = 2, 8
"""For each GPU. The smallest GPU machines that clouds rent have room for that."""


@dataclass(frozen=True)
class JobImage:
    """An environment in a place where nodes can get at it."""

    kind: Literal["registry", "sif", "directory"]
    location: str
    """`REPOSITORY@sha256:...`, or a path on the cluster."""
    environment: Environment | None = None
    """None if it is not known to be one of ours."""
    command: tuple[str, ...] = ()
    """The project's, if the image has one."""
    code_directory: str | None = None
    """Where the image holds the project's code, if it does."""
    variables: dict[str, str] = field(default_factory=dict)
    """Those that the image sets."""
    plain_http: bool = False


@dataclass(frozen=True)
class ClusterJob:
    name: str
    source: JobImage
    gpus: int
    command: tuple[str, ...]
    """Empty for the image's own."""

    @property
    def cpus(self) -> int:
        return CPUS * max(self.gpus, 1)

    @property
    def memory_gib(self) -> int:
        return MEMORY_GIB * max(self.gpus, 1)


def gpus_for(source: JobImage, asked: int | None) -> int:
    """One, unless the user says otherwise or the environment is known to have no use for it."""
    if source.environment and not source.environment.gpu:
        if asked:
            raise BadInput(
                f"{source.environment.name} is a CPU environment, so its job would leave the GPUs idle. "
                "Make it with --gpu, or leave --gpus out."
            )
        return 0
    return 1 if asked is None else asked


def job_name(text: str) -> str:
    """A name that both schedulers take, with room for what Kubernetes appends."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:50].strip("-") or "job"


def check_command(command: tuple[str, ...], source: JobImage, allowed_secrets: Collection[str] = ()) -> None:
    """Refuse a command that cannot go into a file which others will read."""
    if not (words := command or source.command):
        raise BadInput("The job needs a command. Put it after `--`, as in `-- python train.py`.")
    if re.search(r"[\ud800-\udfff]", "".join(words)):
        raise BadInput("The command is not UTF-8 text. Rename the file that it names.")
    if names := [name for name in secrets_in_command(words) if not is_allowed(name, allowed_secrets)]:
        raise BadInput(
            "The command seems to hold a secret, which would be written into the job's file. Have the program read it "
            f"from a variable. If it is not a secret, add `--allow-secret {names[0]}`."
        )
    if re.match(r"\w+=|[\w.-]+\s", words[0]):  # it would fail only after its wait in the queue
        raise BadInput(
            "No shell reads the command, and its first word is no program. Write it with no quotes around it, as in "
            "`-- python train.py`, and put `env` before a NAME=VALUE."
        )
