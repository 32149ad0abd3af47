"""Reads facts about a Linux machine from /proc, /sys and /usr. Each `root` parameter is `/`, except in tests."""

import re
from pathlib import Path
from typing import Literal

from envbuild.diagnose.doctor.state import Kernel, PciGpu
from envbuild.runtime.hardware import nvidia_devices


def _read(path: Path) -> str:
    try:
        return path.read_text("ascii", "replace").strip()
    except OSError:
        return ""


def read_kernel(root: Path, processor: str) -> Kernel:
    """Return the NVIDIA GPUs on the PCI bus and the state of their driver. `processor` is the value of `uname -m`."""
    gpus = tuple(
        PciGpu(
            device.name,
            _read(device / "device").removeprefix("0x"),
            (device / "driver").resolve().name if (device / "driver").exists() else None,
        )
        for device in nvidia_devices(root)
    )
    module = re.search(r"Kernel Module\b.*?\s(\d{3}\.[\d.]+)", _read(root / "proc/driver/nvidia/version"))
    multiarch = f"usr/lib/{processor}-linux-gnu"
    directories = (multiarch, f"{multiarch}/nvidia/current", "usr/lib64", "usr/lib")
    # Programs load only the targets of these links, so other files that an older driver left do no harm.
    links = [root / directory / name for directory in directories for name in ("libcuda.so.1", "libnvidia-ml.so.1")]
    versions = {link.resolve().name.partition(".so.")[2] for link in links if link.exists()}
    return Kernel(
        pci=gpus if (root / "sys/bus/pci/devices").is_dir() else None,
        nouveau=(root / "sys/module/nouveau").is_dir(),
        module=module[1] if module else None,
        libraries=tuple(sorted(version for version in versions if "." in version)),
        secure_boot=any(_read(file).endswith("\x01") for file in root.glob("sys/firmware/efi/efivars/SecureBoot-*")),
    )


def wsl_version(root: Path) -> Literal[1, 2] | None:
    """Return the version of the Windows Subsystem for Linux that this process runs in, or None outside WSL."""
    release = _read(root / "proc/sys/kernel/osrelease")
    if release.endswith("-Microsoft"):
        return 1
    return 2 if "microsoft" in release.lower() or (root / "dev/dxg").exists() else None


def in_container(root: Path) -> bool:
    """Return whether this process runs in a container."""
    markers = (".dockerenv", "run/.containerenv", ".singularity.d", "var/run/secrets/kubernetes.io")
    return any((root / marker).exists() for marker in markers)


def has_avx(root: Path) -> bool | None:
    """Return whether the processor has AVX instructions, or None if /proc/cpuinfo does not say."""
    flags = re.search(r"^flags\s*:(.*)", _read(root / "proc/cpuinfo"), re.MULTILINE)
    return "avx" in flags[1].split() if flags else None
