"""Cards that are there, whether or not their driver works."""

from contextlib import suppress
from pathlib import Path

from envbuild.model.machine import Machine

_NVIDIA = "0x10de"
_DISPLAY_CLASS = "0x03"


def nvidia_devices(root: Path = Path("/")) -> list[Path]:
    """The directories in Linux's /sys of NVIDIA's cards on the PCI bus."""
    found = []
    for device in sorted(root.glob("sys/bus/pci/devices/*")):
        with suppress(OSError):
            vendor, kind = ((device / name).read_text("ascii", "replace") for name in ("vendor", "class"))
            if vendor.strip() == _NVIDIA and kind.startswith(_DISPLAY_CLASS):
                found.append(device)
    return found


def has_card(machine: Machine) -> bool:
    """Whether a machine is set up for a card, though it may not work. Some have nvidia-smi and no card."""
    if not machine.problem:
        return bool(machine.gpus)
    # A version can only mismatch that of a kernel module, which does not load without a card.
    return machine.wsl or "version mismatch" in machine.problem or bool(nvidia_devices())
