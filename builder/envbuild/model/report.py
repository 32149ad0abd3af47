"""What verification proved."""

import re
from dataclasses import dataclass, field
from typing import Literal

from envbuild.model.environment import Framework
from envbuild.model.expectations import Expectations
from envbuild.model.lock import name_in

Level = Literal["gpu", "gpu-ready", "cpu", "failed", "unverified"]
Status = Literal["passed", "failed", "skipped"]
Runs = Literal["native", "ptx", "none"]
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
    """Something to act on that is no failure."""
    log: str = field(default="", repr=False)
    """What the failed process printed."""


@dataclass(frozen=True)
class Support:
    """How cards of one compute capability run a framework."""

    generation: str
    capability: str
    runs: Runs
    limited_by: tuple[str, ...] = ()
    """The components that keep it from running natively."""


@dataclass(frozen=True)
class GpuCode:
    """What a framework's binaries and its CUDA libraries carry code for."""

    framework: str
    targets: dict[str, tuple[str, ...]]
    """By component: `{"cuBLAS": ("sm_80", "compute_80"), ...}`."""
    cards: tuple[Support, ...]


def is_gpu_library(name: str) -> bool:
    """Whether a library comes with CUDA, or with a framework's CUDA build."""
    return bool(re.fullmatch(r"lib(cu(?!rl|ps|rses)|nv|nccl|npp).*|.*cuda.*", name))


@dataclass(frozen=True)
class PackageFault:
    """Why a package does not work, as data that a repair can act on. Distributions have their normalised names."""

    package: str
    """The distribution that was checked."""
    kind: FaultKind
    missing: str | None = None
    """The library (libGL.so.1), dotted module, program, symbol or attribute; for `requirement`, that in PEP 508."""
    raised_in: str | None = None
    """The distribution whose code or binary met the fault. It is `package`, or one that this imports."""
    about: str | None = None
    """The installed distribution that it did not get along with, where that is known."""
    fatal: bool = False
    """Whether it failed verification. Otherwise it is a warning."""
    detail: str = ""
    """The error, in one line."""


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
    """The packages that would have failed it, had they been named."""
    awaits_gpu: bool = False
    """Whether a card was left untried only because it was busy or hidden."""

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
        """Whether it passed, and would have passed with these packages named, and no card that is wanted is untried."""
        if self.awaits_gpu and expected.gpus != "none":
            return False
        names = set(map(name_in, expected.named or ()))
        if None in names:  # a bare address could be any package
            return self.passed and not self.tolerated
        return self.passed and names.isdisjoint(self.tolerated)

    @property
    def failure_log(self) -> str:
        """Everything that tells why checks failed, for `explain`."""
        return "\n".join(f"{check.log}\n{check.detail}" for check in self.failures)
