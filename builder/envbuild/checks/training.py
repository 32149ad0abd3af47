"""Training runs, and what their losses must look like. A framework that does not train computes a known result."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from envbuild.checks.target import SCRIPTS, Target
from envbuild.frameworks import Profile, profile, profiles, release_of
from envbuild.model.environment import Framework
from envbuild.model.report import Check

MUST_FALL_TO = 0.8
"""Of the first loss. A sound run ends near 0.3."""
TOLERANCE = 0.02
"""Relative, at every step. From Ampere on, convolutions round their inputs to 10 bits by default."""

_CPU_DEADLINE = 15 * 60  # a framework may first compile C++ for minutes
_GPU_DEADLINE = 60 * 60  # the driver may compile PTX for over half an hour


@dataclass(frozen=True)
class Run:
    """One framework's part of a training process. Without a `version`, it was not imported."""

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


def device_variables(framework: Framework, device: str | None, *, share: bool = True) -> dict[str, str]:
    """The variables that give a back end the CPU, or one `device` as CUDA_VISIBLE_DEVICES names it.

    With `share` it takes memory only as it needs it, and so does any other framework that it imports.
    """
    variables = {"CUDA_VISIBLE_DEVICES": "-1" if device is None else device}
    if share:
        for known in profiles():
            variables |= known.share_gpu_variables
    variables |= profile(framework.name).device_variables(release_of(framework.version), device is not None)
    return variables


def train(
    target: Target,
    backend: Framework,
    *,
    front_ends: Sequence[str] = (),
    device: str | None,
    stub: Sequence[str] | None = None,
    share: bool = True,
) -> dict[str, Run]:
    """Train with a back end and then with the front ends on it, in one process. It ends at the first that fails."""
    names = [backend.name, *front_ends]
    variables = device_variables(backend, device, share=share)
    if device is not None:
        variables |= profile(backend.name).require_gpu_variables
    outcome = target.run_script(
        SCRIPTS / "train.py",
        {"frameworks": names, "gpu": device is not None, "stub": stub, "trains": profile(backend.name).trains},
        variables=variables,
        deadline=_CPU_DEADLINE if device is None else _GPU_DEADLINE,
    )
    runs: dict[str, Run] = {}
    for name in names:
        facts = outcome.facts.get(name, {})
        if "device" not in facts:
            return runs | {name: msgspec.convert(facts | {"error": outcome.error, "log": outcome.log}, Run)}
        runs[name] = msgspec.convert(facts | {"log": outcome.log}, Run)
    return runs


def check_import(run: Run, *, stub: bool = False) -> Check:
    """That the framework was imported. `stub` says that a stand-in for the driver made that possible."""
    if not run.version:
        return Check("import", "failed", str(run.error), log=run.log)
    on = f" on {run.backend}" if run.backend else ""
    how = ", with a temporary stub for the driver library that it links" if stub else ""
    return Check("import", "passed", f"version {run.version}{on}{how}")


def check_cpu(run: Run, known: Profile) -> Check:
    """That the network learnt on the CPU, or gave the right results there."""
    name = "train-cpu" if known.trains else "run-cpu"
    if not run.version:
        return Check(name, "skipped", "the import failed")
    if known.needs_gpu and not run.error:  # what ran was at most a reference
        return Check(name, "skipped", f"{known.title} computes nothing without a GPU")
    if fault := _fault(run) if known.trains else _wrong_result(run):
        return Check(name, "failed", fault, log=run.log)
    return Check(name, "passed", _progress(run) if known.trains else _agreement(run))


def check_results(run: Run, card: str) -> Check:
    """That a framework which does not train gave the right results on the card."""
    if fault := _wrong_result(run):
        return Check("run-gpu", "failed", f"on the {card}: {fault}", log=run.log)
    if not run.on_gpu:
        return Check("run-gpu", "failed", f"on the {card}: it fell back to the CPU ({run.device})", log=run.log)
    return Check("run-gpu", "passed", f"on the {card}, {_agreement(run)}")


def check_gpu(run: Run, reference: Run, card: str) -> Check:
    """That the network learnt on the card, with the losses that the CPU gave in `reference`."""
    if fault := _fault(run) or _disagreement(run, reference):
        return Check("train-gpu", "failed", f"on the {card}: {fault}", log=run.log)
    lost = max(0.0, run.seconds[0] - statistics.median(run.seconds[1:]))
    return Check(
        "train-gpu",
        "passed",
        f"on the {card}, {_progress(run)}, within {TOLERANCE:.0%} of the CPU's at each; "
        f"start-up and first-use compilation took {lost:.1f} s",
        f"The first step on the {card} took {lost:.0f} s, most of it compiling." if lost > 60 else None,
    )


def _fault(run: Run) -> str | None:
    if not run.losses:
        return run.error or "no step ran"
    for step, loss in enumerate(run.losses, 1):
        if not math.isfinite(loss):
            return f"the loss is {loss} at step {step}"
    return None if run.losses[-1] < MUST_FALL_TO * run.losses[0] else f"it did not learn: {_progress(run, 'went')}"


def _wrong_result(run: Run) -> str | None:
    if not run.results or len(run.results) != len(run.expected):
        return run.error or f"it gave {len(run.results)} results, and {len(run.expected)} were expected"
    margin = TOLERANCE * max(map(abs, run.expected))
    for found, expected in zip(run.results, run.expected, strict=True):
        if not math.isclose(found, expected, abs_tol=margin):
            return f"wrong numbers: a result is {found:.4f}, and {expected:.4f} in the reference"
    return None


def _agreement(run: Run) -> str:
    return f"all {len(run.results)} results agree with a reference, to within {TOLERANCE:.0%} of the largest"


def _disagreement(run: Run, reference: Run) -> str | None:
    if not run.on_gpu:
        return f"training fell back to the CPU ({run.device})"
    for step, (found, expected) in enumerate(zip(run.losses, reference.losses, strict=True), 1):
        if not math.isclose(found, expected, rel_tol=TOLERANCE):
            return f"wrong numbers: the loss at step {step} is {found:.4f}, and {expected:.4f} on the CPU"
    return None


def _progress(run: Run, verb: str = "fell") -> str:
    first, last = run.losses[0], run.losses[-1]
    return f"a convolutional network's loss {verb} from {first:.3f} to {last:.3f} in {len(run.losses)} steps"
