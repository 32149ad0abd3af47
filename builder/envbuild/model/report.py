"""The results of verifying an environment."""

import re
from dataclasses import dataclass, field
from typing import Literal

from envbuild.model.environment import Framework
from envbuild.model.expectations import Expectations
from envbuild.model.machine import Runs
from envbuild.model.names import name_in

Level = Literal["gpu", "gpu-ready", "cpu", "failed", "unverified"]
Status = Literal["passed", "failed", "skipped"]
FaultKind = Literal[
    "missing-library",
    "missing-module",
    "missing-program",
    "undefined-symbol",
    "binary-incompatible",
    "import-error",
    "crash",
    "timeout",
    "requirement",
    "gpu-code",
    "no-kernels",
]


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    detail: str
    warning: str | None = None
    """A problem that the user should know about, but that does not fail the check."""
    log: str = field(default="", repr=False)
    """The output of the process that failed."""


@dataclass(frozen=True)
class Support:
    """How GPUs of one compute capability run a framework."""

    generation: str
    capability: str
    runs: Runs
    limited_by: tuple[str, ...] = ()
    """The components that have no machine code for this capability."""


@dataclass(frozen=True)
class GpuCode:
    """The GPU architectures that a framework's binaries and its CUDA libraries were compiled for."""

    framework: str
    targets: dict[str, tuple[str, ...]]
    """The architectures of each component, such as `{"cuBLAS": ("sm_80", "compute_80")}`."""
    cards: tuple[Support, ...]


def is_gpu_library(name: str) -> bool:
    """Return whether a shared library belongs to CUDA or to a framework's CUDA build, judging by its name."""
    return bool(re.fullmatch(r"lib(cu(?!rl|ps|rses)|nv|nccl|npp).*|.*cuda.*", name))


@dataclass(frozen=True)
class PackageFault:
    """The reason why a package does not work, as data that a repair can act on. Package names are normalised."""

    package: str
    """The distribution that was checked."""
    kind: FaultKind
    missing: str | None = None
    """The missing library (libGL.so.1), module, program, symbol, attribute or PEP 508 requirement."""
    raised_in: str | None = None
    """The distribution in which the error occurred: `package` itself, or a distribution that `package` imports."""
    about: str | None = None
    """The installed distribution that the package is incompatible with, if that is known."""
    fatal: bool = False
    """Whether this problem failed verification, rather than causing a warning."""
    detail: str = ""
    """The error message, on one line."""


@dataclass(frozen=True)
class Report:
    level: Level
    checks: tuple[Check, ...] = ()
    card: str | None = None
    """The GPU that training ran on."""
    warnings: tuple[str, ...] = ()
    python: str | None = None
    frameworks: tuple[Framework, ...] = ()
    gpu_code: tuple[GpuCode, ...] = ()
    faults: tuple[PackageFault, ...] = ()
    tolerated: tuple[str, ...] = ()
    """The broken packages that did not fail verification only because they are optional."""
    awaits_gpu: bool = False
    """Whether the GPU checks were skipped only because the GPU was busy or hidden."""

    @property
    def passed(self) -> bool:
        return self.level not in ("failed", "unverified")

    @property
    def fatal_faults(self) -> tuple[PackageFault, ...]:
        return tuple(fault for fault in self.faults if fault.fatal)

    @property
    def failures(self) -> tuple[Check, ...]:
        return tuple(check for check in self.checks if check.status == "failed")

    def meets(self, expected: Expectations) -> bool:
        """Return whether this report is also a pass under new expectations, so that the checks need not run again.

        That is false if a package that is now required was broken, or if a GPU that is now wanted was not tested.
        """
        if self.awaits_gpu and expected.gpus != "none":
            return False
        names = set(map(name_in, expected.required or ()))
        if None in names:  # a bare URL could be any package
            return self.passed and not self.tolerated
        return self.passed and names.isdisjoint(self.tolerated)

    @property
    def failure_log(self) -> str:
        """The logs and details of all failed checks, as input for `envbuild explain`."""
        return "\n".join(f"{check.log}\n{check.detail}" for check in self.failures)
