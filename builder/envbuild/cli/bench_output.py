"""Formats the measurements and the verdict of `envbuild bench`, as text charts or as JSON."""

import math
import sys
import textwrap
from dataclasses import asdict
from itertools import groupby
from statistics import fmean

import typer

from envbuild.diagnose.bench.figures import Comparison, DeviceRun, JobRun, NoVerdict, Verdict
from envbuild.diagnose.bench.verdict import mean_cpu, readings

_BAR_WIDTH = 36
_TIMELINE_WIDTH = 60
_MODELS = {"dense": "Tiny dense model: 1,000 rows of 11 features", "cnn": "CNN: four convolution layers on 100x60x3"}


def verdict_document(verdict: Verdict | NoVerdict) -> dict[str, object]:
    if isinstance(verdict, NoVerdict):
        return {"verdict": None, "reason": verdict.reason}
    return {"verdict": asdict(verdict) | {"headline": verdict.headline}}


def describe_verdict(verdict: Verdict | NoVerdict) -> str:
    if isinstance(verdict, NoVerdict):
        return f"No verdict on the GPU. {verdict.reason}"
    rows = [
        textwrap.fill(text, 110, initial_indent=f"  {label:<9} ", subsequent_indent=" " * 12, break_on_hyphens=False)
        for label, text in (("Evidence", verdict.evidence), ("Change", verdict.fix))
    ]
    return "\n".join([typer.style(f"Verdict: {verdict.headline}", bold=True), *rows])


def models_document(comparison: Comparison) -> dict[str, object]:
    def of(run: DeviceRun) -> dict[str, object]:
        timings = [asdict(timing) | {"rows_per_second": timing.rows_per_second} for timing in run.timings]
        return {"card": run.card, "first_use": run.first_use, "timings": timings, "error": run.error}

    gpu = comparison.gpu if comparison.gpu and (comparison.gpu.card or comparison.gpu.error) else None
    return {
        "framework": comparison.framework,
        "work": comparison.work,
        "cpu": of(comparison.cpu),
        "gpu": gpu and of(gpu),
    }


def job_document(job: JobRun) -> dict[str, object]:
    return {"job": {key: value for key, value in asdict(job).items() if key != "output"}}


def _glyphs(fine: str, plain: str) -> str:
    """Return `fine` if standard output can encode block characters, and `plain` otherwise (redirected output on
    Windows).
    """
    return fine if (sys.stdout.encoding or "").lower().startswith("utf") else plain


def draw_models(comparison: Comparison) -> str:
    runs = {"CPU": comparison.cpu} | ({"GPU": comparison.gpu} if comparison.gpu and comparison.gpu.card else {})
    lines = [f"{comparison.framework}, {comparison.work}. Longer is faster."]
    for model, title in _MODELS.items():
        rows = [(timing, device) for device, run in runs.items() for timing in run.timings if timing.model == model]
        lines += [f"\n{title}"] if rows else []
        fastest = max((timing.rows_per_second for timing, _ in rows), default=1)
        for batch, pair in groupby(sorted(rows, key=lambda row: row[0].batch), key=lambda row: row[0].batch):
            for timing, device in pair:
                bar = _glyphs("█", "#") * math.ceil(_BAR_WIDTH * timing.rows_per_second / fastest)
                bar = typer.style(f"{bar:<{_BAR_WIDTH}}", fg="green" if device == "GPU" else "blue")
                label = f"batch {batch}" if device == "CPU" else ""
                gain = f"  {comparison.speedups[model, batch]:.1f}x" if device == "GPU" else ""
                figures = f"{timing.rows_per_second:>11,.0f} rows/s {timing.step * 1000:>8.2f} ms a step"
                lines.append(f"  {label:<10}  {device}  {bar} {figures}{gain}")
    if warm := [f"{run.first_use:.1f} s on the {run.card or device}" for device, run in runs.items() if run.timings]:
        lines.append(f"\nWarm-up, not counted above: {', '.join(warm)}.")
    return "\n".join(lines)


def draw_job(job: JobRun) -> str:
    def timeline(shares: list[float]) -> str:
        levels = _glyphs("▁▂▃▄▅▆▇█", "_.:-=+*#")
        size = math.ceil(len(shares) / _TIMELINE_WIDTH)
        means = [fmean(shares[start : start + size]) for start in range(0, len(shares), size)]
        return "".join(levels[round(min(mean, 1) * (len(levels) - 1))] for mean in means)

    ending = "was stopped at the time limit" if job.status is None else f"ended with status {job.status}"
    lines = [f"The job ran for {job.seconds:.1f} s and {ending}."]
    if uses := [reading.use for reading in readings(job)]:
        lines.append(f"  GPU  {timeline([use / 100 for use in uses])}  {fmean(uses):.0f}% on average")
    if (cpu := mean_cpu(job.samples)) is not None:
        shares = [(sample.cpu or 0) / job.cores for sample in job.samples]
        lines.append(f"  CPU  {timeline(shares)}  {cpu:.1f} of {job.cores} cores on average")
    return "\n".join(lines)
