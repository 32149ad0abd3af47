"""An image, described without reading a file: its layers and settings, and the Dockerfile that says the same."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from envbuild.model.lock import LockedFile

PYTHON_HOME = "/opt/python"
CUDA_HOME = "/usr/local/cuda"

EPOCH = 946684800
"""The time on every file in a layer: 2000-01-01, since zip files cannot hold a time before 1980."""


def build_inputs_record(package: str) -> str:
    """Return the path, below `PYTHON_HOME`, of the JSON record of the files that a local package's build used."""
    return f"share/envbuild/{package}.inputs.json"


@dataclass(frozen=True)
class Archive:
    """A layer that the host makes by unpacking locked files. A Dockerfile ADDs it."""

    name: str
    layout: Literal["debian", "installers", "cuda", "cuda-links"]
    """Of a whole wheel, `cuda` takes the libraries, which serve any Python, and `cuda-links` the rest."""
    files: tuple[LockedFile, ...]
    site_packages: str | None = None
    """For `cuda-links`, where the wheels are installed."""


@dataclass(frozen=True)
class BuildStep:
    """A layer that a script makes in a container. A Dockerfile RUNs it."""

    name: str
    on: tuple[Layer, ...]
    """The layers of the container."""
    inputs: dict[str, str | LockedFile]
    """Texts and downloads, by their path below /tmp."""
    script: str
    result: str
    """The file or directory that is kept."""
    location: str = "/"
    """Where it goes in the image."""
    under: str | None = None
    """The digest of the user's base image, which lies below `on`."""
    compiles: bool = False
    """Whether it takes all the memory that is free, so that only one such step runs at a time."""
    notice: str | None = None
    """What the user is told before it runs."""
    only_unpacks: bool = False
    """Whether it installs wheels, and reads none of their files but Python's."""
    builds_sources: bool = False
    """Whether it builds some of the user's packages, so that the files it installs are known only afterwards."""
    cache: str | None = None
    """A directory below /tmp that is saved after the step, and given to its next run as `CACHE.tar`.

    It only saves time. The result must not depend on it, so it is not part of the layer's key.
    """


@dataclass(frozen=True)
class Text:
    """A layer of one small file. A Dockerfile COPYs it."""

    name: str
    location: str
    text: str


Layer = Archive | BuildStep | Text


@dataclass(frozen=True)
class ImageSpec:
    layers: tuple[Layer, ...]
    variables: dict[str, str]
    workdir: str
    command: tuple[str, ...]
    labels: dict[str, str]
    under: str | None
    context: dict[str, str | LockedFile | Archive]
    """By relative path, the Dockerfile and all that it needs."""
