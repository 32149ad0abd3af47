"""Which layer each locked file goes into."""

from collections.abc import Iterable

from envbuild.model.lock import LAYERS, LayerName, LockedFile
from envbuild.model.platform import LINUX_AMD64

Placed = list[tuple[LayerName, LockedFile]]


def in_layer(layer: LayerName, files: Iterable[LockedFile]) -> Placed:
    return [(layer, file) for file in files]


def by_kind(files: Iterable[LockedFile]) -> Placed:
    """Place a framework's files. CUDA and cuDNN get layers of their own, also where they arrive as dependencies."""
    return [(_layer_of(file), file) for file in files]


def gather(placed: Placed) -> dict[LayerName, tuple[LockedFile, ...]]:
    """The layers that have files, from the bottom, each in order of name."""
    layers: dict[LayerName, list[LockedFile]] = {name: [] for name in LAYERS}
    for layer, file in sorted(placed, key=lambda pair: pair[1].name):
        layers[layer].append(file)
    return {name: tuple(files) for name, files in layers.items() if files}


def _layer_of(file: LockedFile) -> LayerName:
    if "devel" in file.take:
        return "devel"
    is_nvidia_wheel = file.name.startswith("nvidia-") and file.path.endswith(f"{LINUX_AMD64.machine}.whl")
    if not (file.take or is_nvidia_wheel):
        return "framework"
    return "cudnn" if "cudnn" in file.name else "cuda"
