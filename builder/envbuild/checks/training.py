"""Trains the test network and checks its losses. A framework that cannot train computes a known result instead."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from envbuild.checks.target import SCRIPTS, Target
from envbuild.frameworks import Profile, profile, profiles, release_of
from envbuild.model.environment import Framework
from envbuild.model.report import Check

MAX_LOSS_RATIO = 0.8
"""The final loss must be below this fraction of the first loss. A correct run ends near 0.3."""
TOLERANCE = 0.02
"""The allowed relative difference between a loss on the GPU and the same loss on the CPU.

It is this large because Ampere and later GPUs round convolution inputs to 10 bits by default.
"""

_CPU_DEADLINE = 15 * 60  # a framework may first compile C++ for minutes
_GPU_DEADLINE = 60 * 60  # the driver may compile PTX for over half an hour


@dataclass(frozen=True)
class TrainingRun:
    """The results of training with one framework or front end. `version` is None if its import failed."""

    version: str | None = None
    backend: str | None = None
    cuda_build: bool | None = None
    built_cudnn: str | None = None
    links_cudnn: bool = False
    cudnn_problem: str | None = None
    device: str = ""
    losses: tuple[float, ...] = ()
    seconds: tuple[float, ...] = ()
    results: tuple[float, ...] = ()
    expected: tuple[float, ...] = ()
    error: str | None = None
    log: str = field(default="", repr=False)

    @property
    def on_gpu(self) -> bool:
        device = self.device.lower()
        return ("gpu" in device or "cuda" in device) and "cpu" not in device


def device_env(framework: Framework, device: str | None, *, share_memory: bool = True) -> dict[str, str]:
    """Return the environment variables that make a framework use the GPU `device`, or the CPU if that is None.

    `device` is a value for CUDA_VISIBLE_DEVICES. With `share_memory`, every framework in the process allocates GPU
    memory on demand instead of reserving all of it.
    """
    env = {"CUDA_VISIBLE_DEVICES": "-1" if device is None else device}
    if share_memory:
        for traits in profiles():
            env |= traits.share_gpu_env
    env |= profile(framework.name).device_env(release_of(framework.version), device is not None)
    return env


def train(
    target: Target,
    backend: Framework,
    *,
    front_ends: Sequence[str] = (),
    device: str | None,
    stub: Sequence[str] | None = None,
    share_memory: bool = True,
) -> dict[str, TrainingRun]:
    """Train with a framework and then with each of its front ends, in one process, stopping at the first failure."""
    names = [backend.name, *front_ends]
    env = device_env(backend, device, share_memory=share_memory)
    if device is not None:
        env |= profile(backend.name).require_gpu_env
    result = target.run_script(
        SCRIPTS / "train.py",
        {"frameworks": names, "gpu": device is not None, "stub": stub, "trains": profile(backend.name).trains},
        env=env,
        deadline=_CPU_DEADLINE if device is None else _GPU_DEADLINE,
    )
    runs: dict[str, TrainingRun] = {}
    for name in names:
        facts = result.facts.get(name, {})
        if "device" not in facts:
            return runs | {name: msgspec.convert(facts | {"error": result.error, "log": result.log}, TrainingRun)}
        runs[name] = msgspec.convert(facts | {"log": result.log}, TrainingRun)
    return runs


def check_import(run: TrainingRun, *, used_stub: bool = False) -> Check:
    """Check that the framework was imported. `used_stub` means that the import needed a stub of the NVIDIA driver."""
    if not run.version:
        return Check("import", "failed", str(run.error), log=run.log)
    on = f" on {run.backend}" if run.backend else ""
    how = ", using a temporary stub in place of the NVIDIA driver" if used_stub else ""
    return Check("import", "passed", f"version {run.version}{on}{how}")


def check_cpu(run: TrainingRun, traits: Profile) -> Check:
    """Check that the test network learned on the CPU or, if the framework cannot train, that its results are right."""
    name = "train-cpu" if traits.trains else "run-cpu"
    if not run.version:
        return Check(name, "skipped", "the import failed")
    if traits.needs_gpu and not run.error:  # the CPU run only produced reference results
        return Check(name, "skipped", f"{traits.title} only runs on a GPU")
    if problem := _training_problem(run) if traits.trains else _result_problem(run):
        return Check(name, "failed", problem, log=run.log)
    return Check(name, "passed", _describe_losses(run) if traits.trains else _describe_results(run))


def check_results(run: TrainingRun, gpu_name: str) -> Check:
    """Check that a framework which cannot train computed the right results, and did so on the GPU."""
    if problem := _result_problem(run):
        return Check("run-gpu", "failed", f"on the {gpu_name}: {problem}", log=run.log)
    if not run.on_gpu:
        return Check(
            "run-gpu", "failed", f"on the {gpu_name}: the computation fell back to the CPU ({run.device})", log=run.log
        )
    return Check("run-gpu", "passed", f"on the {gpu_name}, {_describe_results(run)}")


def check_gpu(run: TrainingRun, reference: TrainingRun, gpu_name: str) -> Check:
    """Check that the test network learned on the GPU, with the same losses as the CPU run in `reference`."""
    if problem := _training_problem(run) or _gpu_problem(run, reference):
        return Check("train-gpu", "failed", f"on the {gpu_name}: {problem}", log=run.log)
    overhead = max(0.0, run.seconds[0] - statistics.median(run.seconds[1:]))
    return Check(
        "train-gpu",
        "passed",
        f"on the {gpu_name}, {_describe_losses(run)}, within {TOLERANCE:.0%} of the CPU's loss at every step; "
        f"start-up and first-use compilation took {overhead:.1f} s",
        f"The first step on the {gpu_name} took {overhead:.0f} s, mostly to compile GPU code."
        if overhead > 60
        else None,
    )


def _training_problem(run: TrainingRun) -> str | None:
    if not run.losses:
        return run.error or "no training step ran"
    for step, loss in enumerate(run.losses, 1):
        if not math.isfinite(loss):
            return f"the loss is {loss} at step {step}"
    return (
        None
        if run.losses[-1] < MAX_LOSS_RATIO * run.losses[0]
        else f"training did not reduce the loss enough: {_describe_losses(run, 'went')}"
    )


def _result_problem(run: TrainingRun) -> str | None:
    if not run.results or len(run.results) != len(run.expected):
        return run.error or f"the framework gave {len(run.results)} results instead of {len(run.expected)}"
    margin = TOLERANCE * max(map(abs, run.expected))
    for found, expected in zip(run.results, run.expected, strict=True):
        if not math.isclose(found, expected, abs_tol=margin):
            return f"wrong numbers: a result is {found:.4f}, but should be {expected:.4f}"
    return None


def _describe_results(run: TrainingRun) -> str:
    return f"all {len(run.results)} results agree with the expected values, within {TOLERANCE:.0%} of the largest value"


def _gpu_problem(run: TrainingRun, reference: TrainingRun) -> str | None:
    if not run.on_gpu:
        return f"training fell back to the CPU ({run.device})"
    for step, (found, expected) in enumerate(zip(run.losses, reference.losses, strict=True), 1):
        if not math.isclose(found, expected, rel_tol=TOLERANCE):
            return f"wrong numbers: the loss at step {step} is {found:.4f}, but was {expected:.4f} on the CPU"
    return None


def _describe_losses(run: TrainingRun, verb: str = "fell") -> str:
    first, last = run.losses[0], run.losses[-1]
    return f"a convolutional network's loss {verb} from {first:.3f} to {last:.3f} in {len(run.losses)} steps"
