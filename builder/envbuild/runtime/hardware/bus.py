"""Finding NVIDIA GPUs on the PCI bus, whether or not their driver works."""

from contextlib import suppress
from pathlib import Path

from envbuild.model.machine import Machine

_NVIDIA = "0x10de"
_DISPLAY_CLASS = "0x03"


def nvidia_devices(root: Path = Path("/")) -> list[Path]:
    """Return the /sys directories of the NVIDIA GPUs on the PCI bus."""
    found = []
    for device in sorted(root.glob("sys/bus/pci/devices/*")):
        with suppress(OSError):
            vendor, kind = ((device / name).read_text("ascii", "replace") for name in ("vendor", "class"))
            if vendor.strip() == _NVIDIA and kind.startswith(_DISPLAY_CLASS):
                found.append(device)
    return found


def has_gpu(machine: Machine) -> bool:
    """Return whether a machine has an NVIDIA GPU, working or not. Having nvidia-smi does not prove that it does."""
    if not machine.problem:
        return bool(machine.gpus)
    # A version mismatch means that the kernel module is loaded, and it does not load without a GPU.
    return machine.wsl or "version mismatch" in machine.problem or bool(nvidia_devices())
