"""Formats a verification report as text, or as JSON for `make`, `pull` and `verify`."""

import shutil
import textwrap
from dataclasses import asdict
from itertools import groupby

import typer

from envbuild.cli.explain import causes_document, print_causes_of
from envbuild.cli.output import print_warning
from envbuild.cli.table import aligned
from envbuild.model.report import GpuCode, Report

_COLOURS = {"passed": "green", "failed": "red", "skipped": "yellow"}
_RUNS = {"native": "native", "ptx": "by PTX", "none": "not at all"}
_LEVELS = {
    "gpu": "it trained on the {card}, and agreed with the CPU",
    "gpu-ready": "it trained on the CPU and passed the checks of its CUDA libraries, but nothing ran on a GPU",
    "cpu": "it trained on the CPU",
    "failed": "{failures}",
    "unverified": "the checks were not run",
}
_GPU_PATH = "the checks of its CUDA libraries passed, but nothing ran on a GPU"
_ACTIONS = {"train": "trained", "run": "gave the right results"}


def report_json(report: Report) -> dict[str, object]:
    return {
        "level": report.level,
        "checks": [{"name": check.name, "status": check.status, "detail": check.detail} for check in report.checks],
        "card": report.card,
        "warnings": list(report.warnings),
        "gpu_code": [asdict(code) for code in report.gpu_code],
        "causes": causes_document(report.failure_log) if report.failures else [],
        "faults": [asdict(fault) for fault in report.faults],
    }


def print_report(report: Report) -> None:
    """Print the checks, the supported GPUs and the level on standard output, and any advice on standard error."""
    width = max((len(check.name) for check in report.checks), default=0)
    indent = " " * (width + 11)
    room = max(shutil.get_terminal_size((10_000, 0)).columns - len(indent), 40)
    for check in report.checks:
        detail = f"\n{indent}".join(textwrap.wrap(check.detail, room, break_long_words=False, break_on_hyphens=False))
        typer.echo(f"{typer.style(f'{check.status:<7}', fg=_COLOURS[check.status])}  {check.name:<{width}}  {detail}")
    for code in report.gpu_code:
        typer.echo(f"\n{_gpu_table(code)}")
    level = typer.style(report.level, fg="red" if report.level == "failed" else None, bold=True)
    gap = "\n" if report.checks else ""
    typer.echo(f"{gap}{level}: {_meaning(report)}")
    print_advice(report)


def print_advice(report: Report) -> None:
    """Print warnings, and the causes of failed checks, on standard error."""
    for warning in report.warnings:
        print_warning(warning)
    if report.failures:
        print_causes_of(report.failure_log)


def _meaning(report: Report) -> str:
    """Describe what the report's level means. The wording varies, since not every framework trains or runs on a CPU."""
    device = "gpu" if report.level == "gpu" else "cpu"
    runs = {
        (framework.name, action): check.status
        for framework in report.frameworks
        for action in _ACTIONS
        for check in report.checks
        if check.name == f"{framework.name}.{action}-{device}"
    }
    if not report.passed or all(action == "train" and status == "passed" for (_, action), status in runs.items()):
        return _LEVELS[report.level].format(card=report.card, failures=", ".join(c.name for c in report.failures))
    summary = " and ".join(
        f"{name} {_ACTIONS[action]}" for (name, action), status in runs.items() if status == "passed"
    )
    if report.level == "gpu":
        return f"{summary} on the {report.card}"
    if not summary:
        return f"{_GPU_PATH}, and the framework cannot compute without one"
    return f"{summary} on the CPU; {_GPU_PATH}" if report.level == "gpu-ready" else f"{summary} on the CPU"


def _gpu_table(code: GpuCode) -> str:
    rows = [("Generation", "Capability", f"Runs {code.framework}", "Limited by")]
    for (generation, runs, limits), gpus in groupby(code.cards, lambda c: (c.generation, c.runs, c.limited_by)):
        limited_by = "all of it" if len(limits) == len(code.targets) > 1 else ", ".join(limits)
        rows.append((generation, ", ".join(gpu.capability for gpu in gpus), _RUNS[runs], limited_by))
    lines = aligned(rows)
    return "\n".join([typer.style(lines[0], bold=True), *lines[1:]])
