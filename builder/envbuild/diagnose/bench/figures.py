"""What bench measures, and what it concludes."""

from dataclasses import dataclass
from typing import Literal

VerdictId = Literal["gpu-unused", "compilation", "too-small", "input-starved", "gpu-busy"]

_HEADLINES: dict[VerdictId, str] = {
    "gpu-unused": "GPU unused",
    "compilation": "time lost to compilation",
    "too-small": "model or batch too small to gain",
    "input-starved": "starved by the input pipeline",
    "gpu-busy": "GPU busy",
}


@dataclass(frozen=True)
class Verdict:
    id: VerdictId
    evidence: str
    fix: str

    @property
    def headline(self) -> str:
        return _HEADLINES[self.id]


@dataclass(frozen=True)
class NoVerdict:
    reason: str


@dataclass(frozen=True)
class Timing:
    model: str
    batch: int
    step: float
    """Seconds for one training step: the median, after warm-up."""
    warm_up: float
    """Seconds that building the model and its first steps took beyond that."""

    @property
    def rows_per_second(self) -> float:
        return self.batch / self.step


@dataclass(frozen=True)
class DeviceRun:
    card: str | None = None
    """The GPU that the framework took. None for the CPU."""
    opening: float = 0.0
    timings: tuple[Timing, ...] = ()
    error: str | None = None
    log: str = ""

    @property
    def first_use(self) -> float:
        return self.opening + sum(timing.warm_up for timing in self.timings)


@dataclass(frozen=True)
class Comparison:
    framework: str
    cpu: DeviceRun
    gpu: DeviceRun | None
    """The run that was offered the GPU. None when there is none to offer."""
    work: str = "training"
    trains: bool = True

    @property
    def speedups(self) -> dict[tuple[str, int], float]:
        if not (self.gpu and self.gpu.card):
            return {}
        return {
            (cpu.model, cpu.batch): cpu.step / gpu.step
            for cpu, gpu in zip(self.cpu.timings, self.gpu.timings, strict=False)
        }


@dataclass(frozen=True)
class GpuUse:
    use: float | None
    """The percentage of time in which a kernel was running."""
    memory: float | None
    """MiB."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    """Since the sample before."""
    cpu: float | None
    """Cores kept busy."""
    compiling: bool
    """A compiler ran among the job's children, or the driver stored code that it had compiled."""
    cards: tuple[GpuUse, ...]


@dataclass(frozen=True)
class JobRun:
    status: int | None
    """None if the job was still running at the time limit."""
    seconds: float
    cores: int
    before: tuple[GpuUse, ...]
    """The cards just before the job started."""
    samples: tuple[Sample, ...]
    output: str = ""
