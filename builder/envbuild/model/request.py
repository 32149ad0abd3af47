"""A request once it is parsed and checked against the matrix: what the solver searches for."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from envbuild.model.lock_spec import UserPackages
from envbuild.model.machine import Gpu, Machine
from envbuild.model.options import Options
from envbuild.model.platform import LINUX_AMD64, Platform


class Spec(NamedTuple):
    """The releases of one framework that will do."""

    framework: str
    """Its name in the matrix."""
    versions: str = ""
    """A PEP 440 specifier set; empty for any version."""
    companions: tuple[tuple[str, str], ...] = ()
    """Packages that come in step with the framework, each with a specifier set: `(("torchvision", ""),)`."""

    def words(self, name: str) -> list[str]:
        """Return it as one would type it, with `name` for the framework. There, `==2.9` means `==2.9.*`."""
        return [package + versions.replace(".*", "") for package, versions in ((name, self.versions), *self.companions)]


@dataclass(frozen=True)
class Request:
    specs: tuple[Spec, ...]
    gpu: bool = False
    python: str | None = None
    """A minor version, such as `3.10`."""
    cuda: str | None = None
    """A toolkit such as `11.3`, or `11` for any of that major."""
    gpu_model: Gpu | None = None
    driver: str | None = None
    any_gpu: bool = False
    """Whether to plan as if no card were known, whatever this machine has."""
    warnings: tuple[str, ...] = ()
    """Where the request was not taken to the letter."""
    user_packages: UserPackages = field(default_factory=UserPackages)
    """What is added to the frameworks. No framework is among them: those are in `specs`."""
    platform: Platform = LINUX_AMD64
    as_of: date | None = None
    """The date of Python packages, in place of the one that suits the frameworks."""
    options: Options = field(default_factory=Options)
    """What it was parsed from. Options that need no parsing, such as `devel`, are read from there."""

    @property
    def names_hardware(self) -> bool:
        return self.any_gpu or self.gpu_model is not None or self.driver is not None

    def allows_cuda(self, toolkit: str) -> bool:
        return not self.cuda or f"{toolkit}.".startswith(f"{self.cuda}.")

    def target(self, local: Machine | None = None) -> Machine:
        """Return the machine to plan for: the hardware that the query names, else `local`."""
        if not self.gpu:
            return Machine()
        if self.names_hardware or local is None:
            return Machine((self.gpu_model,) if self.gpu_model else (), self.driver)
        known = tuple(card for card in local.gpus if card.capability)
        return replace(local, gpus=known)
