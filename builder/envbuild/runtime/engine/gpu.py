"""An engine's refusal to give a container the GPU, and its cure."""

import docker

from envbuild.errors import BuildFailed
from envbuild.runtime.engine import cdi
from envbuild.runtime.engine.client import describe, program_of
from envbuild.runtime.engine.location import is_remote

_FOR_DOCKER = (
    "Install the NVIDIA Container Toolkit, then run `sudo nvidia-ctk runtime configure --runtime=docker` and restart "
    "Docker."
)


class GpuNotAttached(BuildFailed):
    """The engine would not start the container with a GPU. `reason` is what it said."""

    def __init__(self, reason: str, fix: str = _FOR_DOCKER) -> None:
        self.reason = reason
        self.fix = f"{fix} `envbuild doctor` checks each step."
        super().__init__(f"The engine cannot give a container the GPU: {reason}. {self.fix}")


def not_attached(engine: docker.APIClient, reason: str) -> GpuNotAttached:
    """The error for what an engine said, with the cure that suits that engine."""
    if program_of(engine) != "podman":
        return GpuNotAttached(reason)
    version = describe(engine)["ServerVersion"]
    files = {} if is_remote(engine) else cdi.gpu_files()
    if unread := cdi.too_new(files, version):
        reason += f", since Podman {version} cannot read {' or '.join(unread)}"
    return GpuNotAttached(reason, cdi.advice(files, version))
