"""Reading /proc, /sys and /etc. `root` is `/`, or a directory laid out like it."""

import re
from pathlib import Path
from typing import Literal

from envbuild.diagnose.doctor.state import Kernel, PciGpu
from envbuild.model.platform import LINUX_AMD64
from envbuild.runtime.hardware import nvidia_devices

_MULTIARCH = f"usr/lib/{LINUX_AMD64.machine}-linux-gnu"
_LIBRARY_DIRECTORIES = (_MULTIARCH, f"{_MULTIARCH}/nvidia/current", "usr/lib64", "usr/lib")


def _read(path: Path) -> str:
    try:
        return path.read_text("ascii", "replace").strip()
    except OSError:
        return ""


def read_kernel(root: Path) -> Kernel:
    """The cards on the bus, and the state of their driver."""
    cards = tuple(
        PciGpu(
            device.name,
            _read(device / "device").removeprefix("0x"),
            (device / "driver").resolve().name if (device / "driver").exists() else None,
        )
        for device in nvidia_devices(root)
    )
    module = re.search(r"Kernel Module\b.*?\s(\d{3}\.[\d.]+)", _read(root / "proc/driver/nvidia/version"))
    # Only what the sonames point at is loaded; files left beside them by an older driver do no harm.
    links = [
        root / directory / name for directory in _LIBRARY_DIRECTORIES for name in ("libcuda.so.1", "libnvidia-ml.so.1")
    ]
    versions = {link.resolve().name.partition(".so.")[2] for link in links if link.exists()}
    return Kernel(
        pci=cards if (root / "sys/bus/pci/devices").is_dir() else None,
        nouveau=(root / "sys/module/nouveau").is_dir(),
        module=module[1] if module else None,
        libraries=tuple(sorted(version for version in versions if "." in version)),
        secure_boot=any(_read(file).endswith("\x01") for file in root.glob("sys/firmware/efi/efivars/SecureBoot-*")),
    )


def wsl_version(root: Path) -> Literal[1, 2] | None:
    """Which WSL this is, if any."""
    release = _read(root / "proc/sys/kernel/osrelease")
    if release.endswith("-Microsoft"):
        return 1
    return 2 if "microsoft" in release.lower() or (root / "dev/dxg").exists() else None


def in_container(root: Path) -> bool:
    """Whether this process is itself in a container."""
    marks = (".dockerenv", "run/.containerenv", ".singularity.d", "var/run/secrets/kubernetes.io")
    return any((root / mark).exists() for mark in marks)


def has_avx(root: Path) -> bool | None:
    """Whether the processor offers AVX. None if that cannot be read."""
    flags = re.search(r"^flags\s*:(.*)", _read(root / "proc/cpuinfo"), re.MULTILINE)
    return "avx" in flags[1].split() if flags else None
