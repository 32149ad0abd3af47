"""The measurements and verdicts of `bench`. Most field names are also the keys of `bench --json`."""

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
    """A conclusion about what limits the GPU's speed, with the measurements that support it and advice."""

    id: VerdictId
    evidence: str
    fix: str

    @property
    def headline(self) -> str:
        return _HEADLINES[self.id]


@dataclass(frozen=True)
class NoVerdict:
    """The reason why the measurements allow no conclusion."""

    reason: str


@dataclass(frozen=True)
class Timing:
    """The speed of one model at one batch size."""

    model: str
    batch: int
    step: float
    """The median duration of one training step after warm-up, in seconds."""
    warm_up: float
    """The extra seconds spent on building the model and on its first steps."""

    @property
    def rows_per_second(self) -> float:
        return self.batch / self.step


@dataclass(frozen=True)
class DeviceRun:
    """The timings of the built-in models on one device."""

    card: str | None = None
    """The name of the GPU that the framework used. None for the CPU."""
    opening: float = 0.0
    """The seconds that the framework took to initialise the device."""
    timings: tuple[Timing, ...] = ()
    error: str | None = None
    log: str = ""

    @property
    def first_use(self) -> float:
        """Return the seconds spent on one-time work: initialising the device and warming up each model."""
        return self.opening + sum(timing.warm_up for timing in self.timings)


@dataclass(frozen=True)
class Comparison:
    """The timings of the same models on the CPU and on the GPU."""

    framework: str
    cpu: DeviceRun
    gpu: DeviceRun | None
    """The run in which the framework was allowed to use the GPU. None if there is no GPU."""
    work: str = "training"
    trains: bool = True

    @property
    def speedups(self) -> dict[tuple[str, int], float]:
        """Return how many times faster the GPU was than the CPU, by model name and batch size."""
        if not (self.gpu and self.gpu.card):
            return {}
        return {
            (cpu.model, cpu.batch): cpu.step / gpu.step
            for cpu, gpu in zip(self.cpu.timings, self.gpu.timings, strict=False)
        }


@dataclass(frozen=True)
class GpuUse:
    """The load on one GPU at one moment."""

    use: float | None
    """The percentage of time in which a kernel was running."""
    memory: float | None
    """The GPU memory in use, in MiB."""


@dataclass(frozen=True)
class Sample:
    """One measurement of the CPU and the GPUs, taken while the user's job runs."""

    seconds: float
    """The time since the previous sample."""
    cpu: float | None
    """The average number of CPU cores that the job kept busy."""
    compiling: bool
    """Whether the job was running a compiler, or the driver cached code that it had compiled."""
    cards: tuple[GpuUse, ...]


@dataclass(frozen=True)
class JobRun:
    """The measurements of the user's own job."""

    status: int | None
    """The job's exit status. None if the job was still running at the time limit."""
    seconds: float
    cores: int
    before: tuple[GpuUse, ...]
    """The load on each GPU just before the job started."""
    samples: tuple[Sample, ...]
    output: str = ""
