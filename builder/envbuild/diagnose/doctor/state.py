"""A machine as doctor saw it. None always means that something could not be learned."""

from dataclasses import dataclass, field
from typing import Literal

from envbuild.model.machine import Machine
from envbuild.model.platform import LINUX_AMD64


@dataclass(frozen=True)
class PciGpu:
    """An NVIDIA card on the PCI bus."""

    address: str
    device: str
    """Four hex digits, without the vendor."""
    driver: str | None = None
    """The kernel driver that holds it, if any does."""


@dataclass(frozen=True)
class Kernel:
    """What Linux says. Windows, macOS and WSL, where the driver is not Linux's, have none of this."""

    pci: tuple[PciGpu, ...] | None = None
    nouveau: bool = False
    module: str | None = None
    """The version of the NVIDIA module that is loaded."""
    libraries: tuple[str, ...] = ()
    """The versions of the driver's libraries that programs would load."""
    secure_boot: bool = False


@dataclass(frozen=True)
class Engine:
    """The container engine that answered."""

    version: str
    kind: Literal["native", "desktop", "snap", "remote"] = "native"
    rootless: bool = False
    kernel: str = ""
    program: Literal["docker", "podman"] = "docker"


@dataclass(frozen=True)
class ContainerTrial:
    """A container that was asked for every GPU."""

    image: str
    refused: str | None = None
    """What the engine said, if it would not start it."""
    output: str = ""
    """Of `nvidia-smi -L` inside."""


@dataclass(frozen=True)
class MachineState:
    """All that `judge` goes by."""

    system: str = "Linux"
    processor: str = LINUX_AMD64.machine
    wsl: Literal[1, 2] | None = None
    in_container: bool = False
    kernel: Kernel | None = None
    smi: Machine = field(default_factory=Machine)
    engine: Engine | None = None
    engine_problem: str | None = None
    """The whole message, if no engine can be used."""
    engine_cause: str | None = None
    engine_fix: str | None = None
    toolkit: tuple[str, ...] = ()
    """NVIDIA's container programs on PATH."""
    cdi: tuple[str, ...] = ()
    """CDI files that describe NVIDIA's cards."""
    cdi_versions: dict[str, str] = field(default_factory=dict)
    """The version of each one's format."""
    trial: ContainerTrial | None = None
    avx: bool | None = None
    free_bytes: dict[str, int] = field(default_factory=dict)
    """For the store's directory and the engine's."""

    @property
    def on_windows(self) -> bool:
        """Whether the driver is Windows's, as it is in WSL too."""
        return self.system == "Windows" or self.wsl is not None

    @property
    def has_no_gpu(self) -> bool:
        """Whether there is known to be no card, as opposed to one that does not work."""
        bus_is_empty = self.kernel is not None and self.kernel.pci == ()
        return not self.smi.gpus and (bus_is_empty or self.system == "Darwin")
