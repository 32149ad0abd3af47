"""Assigns locked files to the layers of an image."""

from collections.abc import Iterable

from envbuild.model.lock import LAYERS, LayerName, LockedFile
from envbuild.model.platform import Platform

Placements = list[tuple[LayerName, LockedFile]]
"""Locked files, each paired with the name of its layer."""


def in_layer(layer: LayerName, files: Iterable[LockedFile]) -> Placements:
    """Assign all the files to one layer."""
    return [(layer, file) for file in files]


def in_framework_layers(files: Iterable[LockedFile], platform: Platform) -> Placements:
    """Assign a framework's files to layers. CUDA and cuDNN get their own layers, even when they are pip packages."""
    return [(_framework_layer(file, platform), file) for file in files]


def group_by_layer(placements: Placements) -> dict[LayerName, tuple[LockedFile, ...]]:
    """Return the files of each non-empty layer, sorted by name, in the order of `LAYERS`."""
    layers: dict[LayerName, list[LockedFile]] = {name: [] for name in LAYERS}
    for layer, file in sorted(placements, key=lambda placement: placement[1].name):
        layers[layer].append(file)
    return {name: tuple(files) for name, files in layers.items() if files}


def _framework_layer(file: LockedFile, platform: Platform) -> LayerName:
    if "devel" in file.take:
        return "devel"
    is_nvidia_wheel = file.name.startswith("nvidia-") and file.path.endswith(f"{platform.machine}.whl")
    if not (file.take or is_nvidia_wheel):
        return "framework"
    return "cudnn" if "cudnn" in file.name else "cuda"
