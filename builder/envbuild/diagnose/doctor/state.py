"""The state of a machine, as `doctor` records it. The field names are also the keys of `doctor --json`."""

from dataclasses import dataclass, field
from typing import Literal

from envbuild.model.machine import Machine
from envbuild.model.platform import LINUX_AMD64


@dataclass(frozen=True)
class PciGpu:
    """An NVIDIA GPU on the PCI bus."""

    address: str
    device: str
    """The PCI device id: four hex digits, without the vendor id."""
    driver: str | None = None
    """The name of the kernel driver that is bound to the GPU, if any."""


@dataclass(frozen=True)
class Kernel:
    """What the Linux kernel reports about GPUs and their driver. This is not available on Windows, macOS or WSL."""

    pci: tuple[PciGpu, ...] | None = None
    """The NVIDIA GPUs on the PCI bus. None if the bus cannot be read."""
    nouveau: bool = False
    module: str | None = None
    """The version of the loaded NVIDIA kernel module."""
    libraries: tuple[str, ...] = ()
    """The versions of the driver's libraries that programs would load."""
    secure_boot: bool = False


@dataclass(frozen=True)
class Engine:
    """The container engine that envbuild connected to."""

    version: str
    kind: Literal["native", "desktop", "snap", "remote"] = "native"
    rootless: bool = False
    kernel: str = ""
    program: Literal["docker", "podman"] = "docker"


@dataclass(frozen=True)
class ContainerTrial:
    """The result of starting a test container with all GPUs attached."""

    image: str
    refused: str | None = None
    """The engine's error message, if the container did not start."""
    output: str = ""
    """The output of `nvidia-smi -L` in the container."""


@dataclass(frozen=True)
class MachineState:
    """Everything that doctor's checks know about a machine. None means that a fact is unknown."""

    system: str = "Linux"
    processor: str = LINUX_AMD64.machine
    wsl: Literal[1, 2] | None = None
    in_container: bool = False
    kernel: Kernel | None = None
    smi: Machine = field(default_factory=Machine)
    engine: Engine | None = None
    engine_problem: str | None = None
    """The full error message, if no container engine can be used."""
    engine_cause: str | None = None
    engine_fix: str | None = None
    toolkit: tuple[str, ...] = ()
    """The programs of the NVIDIA Container Toolkit that are on PATH."""
    cdi: tuple[str, ...] = ()
    """The paths of the Container Device Interface (CDI) files that describe NVIDIA GPUs."""
    cdi_versions: dict[str, str] = field(default_factory=dict)
    """The format version of each CDI file, by path."""
    trial: ContainerTrial | None = None
    avx: bool | None = None
    free_bytes: dict[str, int] = field(default_factory=dict)
    """The free disk space in envbuild's cache directory and in the engine's image directory."""

    @property
    def on_windows(self) -> bool:
        """Return whether the GPU driver is the Windows one, which is also the case in WSL."""
        return self.system == "Windows" or self.wsl is not None

    @property
    def has_no_gpu(self) -> bool:
        """Return whether the machine certainly has no GPU, as opposed to a GPU that does not work."""
        bus_is_empty = self.kernel is not None and self.kernel.pci == ()
        return not self.smi.gpus and (bus_is_empty or self.system == "Darwin")
