"""The cards and driver of a machine."""

from dataclasses import dataclass

VISIBLE = "CUDA_VISIBLE_DEVICES"
ORDER = "CUDA_DEVICE_ORDER"
GPU_SELECTION = (VISIBLE, ORDER)
"""The variables with which a user or a scheduler chooses GPUs. The second says how the first one's indexes count."""

WSL_DRIVER_DIRECTORY = "/usr/lib/wsl/lib"
"""Where WSL2 mounts the driver's libraries and nvidia-smi. It is not on PATH under sudo or ssh."""


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: str | None
    """`8.6`. None when neither the driver nor the matrix knows it."""
    uuid: str | None = None
    pci_id: str | None = None
    """Four hex digits, without the vendor."""


@dataclass(frozen=True)
class Machine:
    gpus: tuple[Gpu, ...] = ()
    driver: str | None = None
    wsl: bool = False
    problem: str | None = None
    """What nvidia-smi said, when it is installed but does not work."""
    processor: str | None = None
    """Set where the cards sit beside a processor that images are not for, such as `aarch64`."""


def hides_every_gpu(visible: str | None) -> bool:
    """Whether this value of CUDA_VISIBLE_DEVICES asks for no card."""
    return visible in ("", "-1", "NoDevFiles")  # the last is Slurm's
