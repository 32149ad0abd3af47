"""The description of an image: its layers, what each layer is made from, and its settings."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from envbuild.model.lock import LockedFile
from envbuild.model.platform import Platform

PYTHON_HOME = "/opt/python"
CUDA_HOME = "/usr/local/cuda"

EPOCH = 946684800
"""The modification time of every file in a layer: 2000-01-01, since zip files cannot hold a time before 1980."""

Inputs = dict[str, str | LockedFile]
"""The files that a build step is given, by relative path. A string is the text of a generated file."""


def build_inputs_record(package: str) -> str:
    """Return the path, below `PYTHON_HOME`, of the JSON record of the files that a local package's build used."""
    return f"share/envbuild/{package}.inputs.json"


@dataclass(frozen=True)
class Archive:
    """A layer that the host makes by unpacking locked files. In a Dockerfile it is an ADD instruction."""

    name: str
    layout: Literal["debian", "installers", "cuda", "cuda-links"]
    """The rule for which members of the files are unpacked, and where.

    NVIDIA's wheels are split in two: `cuda` takes their libraries, which are the same for every version of Python, and
    `cuda-links` takes the rest.
    """
    files: tuple[LockedFile, ...]
    site_packages: str | None = None
    """The directory in which the `cuda-links` layout installs the wheels."""


@dataclass(frozen=True, kw_only=True)
class BuildStep:
    """A layer that a shell script makes in a container. In a Dockerfile it is a stage with a RUN instruction."""

    name: str
    parents: tuple[Layer, ...]
    """The layers of the container in which the script runs, from the bottom."""
    base_image: str | None = None
    """The digest of the user's base image, which lies below the parents."""
    inputs: Inputs
    """The files that are copied into /tmp before the script runs."""
    script: str
    result: str
    """The file or directory in the container that becomes the layer."""
    location: str
    """The path that the result has in the image."""
    comment: str
    """The comment above the step's stage in a Dockerfile."""
    notice: str | None = None
    """A message for the user before the step runs."""
    compiles: bool = False
    """Whether the step runs compilers on all free memory, so that only one such step may run at a time."""
    only_unpacks: bool = False
    """Whether the step only installs wheels, and reads none of their files except Python sources."""
    builds_sources: bool = False
    """Whether the step builds packages from source, so that the files it installs are known only afterwards."""
    cache_directory: str | None = None
    """A directory below /tmp that is saved after the step, and given to the step's next run as `NAME.tar`.

    The directory only saves time. The result must not depend on it, so it is not part of the layer's cache key.
    """


@dataclass(frozen=True)
class Text:
    """A layer that holds one small text file. In a Dockerfile it is a COPY instruction."""

    name: str
    location: str
    """The path of the file in the image."""
    text: str


Layer = Archive | BuildStep | Text


@dataclass(frozen=True, kw_only=True)
class ImageSpec:
    """Everything that `make` and a Dockerfile need in order to build the same image."""

    layers: tuple[Layer, ...]
    """The layers of the image, from the bottom. Layers that are only needed while building are parents of these."""
    base_image: str | None
    """The digest of the user's base image, which lies below the layers."""
    platform: Platform
    variables: dict[str, str]
    workdir: str
    command: tuple[str, ...]
    labels: dict[str, str]


def with_ancestors(layers: Iterable[Layer]) -> list[Layer]:
    """Return these layers and all the layers needed to build them. Each comes once, and after its parents."""
    found: dict[str, Layer] = {}

    def visit(layer: Layer) -> None:
        if layer.name not in found:
            for parent in layer.parents if isinstance(layer, BuildStep) else ():
                visit(parent)
            found[layer.name] = layer

    for layer in layers:
        visit(layer)
    return list(found.values())
