"""The GPUs and the NVIDIA driver of a machine."""

from dataclasses import dataclass
from typing import Literal

Runs = Literal["native", "ptx", "none"]

VISIBLE = "CUDA_VISIBLE_DEVICES"
ORDER = "CUDA_DEVICE_ORDER"
GPU_SELECTION = (VISIBLE, ORDER)
"""The environment variables with which a user or scheduler selects GPUs, and sets the order of their indexes."""

WSL_DRIVER_DIRECTORY = "/usr/lib/wsl/lib"
"""The directory where WSL2 mounts the driver's libraries and nvidia-smi. It is not on PATH under sudo or ssh."""


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: str | None
    """The compute capability, such as `8.6`. None if neither the driver nor the matrix knows it."""
    uuid: str | None = None
    pci_id: str | None = None
    """The PCI device id: four hexadecimal digits, without the vendor id."""


@dataclass(frozen=True)
class Machine:
    gpus: tuple[Gpu, ...] = ()
    driver: str | None = None
    wsl: bool = False
    problem: str | None = None
    """The error message of nvidia-smi, if nvidia-smi is installed but does not work."""
    processor: str | None = None
    """The machine's CPU architecture, such as `aarch64`. It is set only if envbuild's images cannot run on that CPU."""


def hides_every_gpu(visible: str | None) -> bool:
    """Return whether this value of CUDA_VISIBLE_DEVICES makes no GPU visible."""
    return visible in ("", "-1", "NoDevFiles")  # Slurm sets the last value
