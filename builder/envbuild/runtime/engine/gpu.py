"""The error for an engine that cannot attach a GPU to a container, with advice on fixing it."""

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
    """The engine could not start a container with a GPU. `reason` is the engine's own message."""

    def __init__(self, reason: str, fix: str = _FOR_DOCKER) -> None:
        self.reason = reason
        self.fix = f"{fix} `envbuild doctor` checks each step."
        super().__init__(f"The engine cannot give a container the GPU: {reason}. {self.fix}")


def not_attached(engine: docker.APIClient, reason: str) -> GpuNotAttached:
    """Return the error for an engine's failure to attach a GPU, with the fix for that kind of engine."""
    if program_of(engine) != "podman":
        return GpuNotAttached(reason)
    version = describe(engine)["ServerVersion"]
    files = {} if is_remote(engine) else cdi.gpu_files()
    if unreadable := cdi.too_new(files, version):
        reason += f", since Podman {version} cannot read {' or '.join(unreadable)}"
    return GpuNotAttached(reason, cdi.advice(files, version))
