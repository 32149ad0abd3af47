"""The request: the user's options after they have been parsed and checked against the matrix."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from envbuild.model.lock_spec import UserPackages
from envbuild.model.machine import Gpu, Machine
from envbuild.model.options import Options
from envbuild.model.platform import LINUX_AMD64, Platform


class Spec(NamedTuple):
    """A requested framework, with the versions that are acceptable."""

    framework: str
    """The framework's name in the matrix."""
    versions: str = ""
    """A PEP 440 specifier set; empty for any version."""
    companions: tuple[tuple[str, str], ...] = ()
    """Packages that are released together with the framework, each with a specifier set: `(("torchvision", ""),)`."""

    def words(self, name: str) -> list[str]:
        """Return the spec as command-line arguments, with `name` for the framework. `==2.9.*` is written `==2.9`."""
        return [package + versions.replace(".*", "") for package, versions in ((name, self.versions), *self.companions)]


@dataclass(frozen=True)
class Request:
    """The user's options after they have been parsed and checked against the matrix. The resolver solves this."""

    specs: tuple[Spec, ...]
    gpu: bool = False
    python: str | None = None
    """A minor version, such as `3.10`."""
    cuda: str | None = None
    """A CUDA version such as `11.3`, or `11` for any version with that major number."""
    gpu_model: Gpu | None = None
    driver: str | None = None
    any_gpu: bool = False
    """Whether to plan for any GPU, ignoring the GPUs of this machine."""
    warnings: tuple[str, ...] = ()
    """Warnings about the parts of the options that were not applied exactly as written."""
    user_packages: UserPackages = field(default_factory=UserPackages)
    """The packages to add to the frameworks. Frameworks are never listed here, only in `specs`."""
    platform: Platform = LINUX_AMD64
    as_of: date | None = None
    """The cutoff date for Python packages, if the user gave a date. By default it follows from the frameworks."""
    options: Options = field(default_factory=Options)
    """The options that were parsed. Options that need no parsing, such as `devel`, are read from here."""

    @property
    def names_hardware(self) -> bool:
        return self.any_gpu or self.gpu_model is not None or self.driver is not None

    def allows_cuda(self, toolkit: str) -> bool:
        return not self.cuda or f"{toolkit}.".startswith(f"{self.cuda}.")

    def target(self, local: Machine | None = None) -> Machine:
        """Return the machine to plan for: the hardware that the request names, or else `local`."""
        if not self.gpu:
            return Machine()
        if self.names_hardware or local is None:
            return Machine((self.gpu_model,) if self.gpu_model else (), self.driver)
        known = tuple(gpu for gpu in local.gpus if gpu.capability)
        return replace(local, gpus=known)
