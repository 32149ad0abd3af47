"""A goal's plan as text and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict

import typer

from envbuild.cli.detection import detection_document
from envbuild.cli.output import print_suggestions, print_warning
from envbuild.model.environment import GpuSupport
from envbuild.model.location import Note
from envbuild.pipeline import Goal


def goal_document(goal: Goal) -> dict[str, object]:
    """Return the keys that the JSON of every command with a request has."""
    surveyed = detection_document(goal.survey) if goal.survey else {}
    return {"name": goal.environment.name, "warnings": goal.all_warnings, **_notes_document(goal), **surveyed}


def plan_document(goal: Goal) -> dict[str, object]:
    """Return the JSON of `resolve`."""
    plan, environment, gpu = goal.plan, goal.environment, goal.environment.gpu
    return {
        "name": environment.name,
        "frameworks": [
            {key: value for key, value in asdict(framework).items() if key in ("name", "version", "backend") and value}
            for framework in environment.frameworks
        ],
        "python": environment.python,
        "cuda": gpu and gpu.cuda,
        "cudnn": gpu and gpu.cudnn,
        "fit": plan and plan.fit,
        "warnings": goal.all_warnings,
        "why": _reasons(goal),
        "serves": gpu and serves_document(gpu),
        **_contents_document(goal),
        **_notes_document(goal),
        "missing": plan and plan.missing,
        "instead": [options.as_command() for options in plan.alternatives] if plan else (),
    }


def _contents_document(goal: Goal) -> dict[str, object]:
    """Return what the image is to hold. Where there is only a lock, that is its pins."""
    if goal.plan:
        lock_spec, extras = goal.plan.lock_spec, goal.plan.lock_spec.user_packages
        return {
            "requirements": lock_spec.requirements,
            "packages": extras.packages,
            "constraints": extras.constraints,
            "indexes": extras.indexes,
            "apt": extras.apt,
            "base": lock_spec.base,
            "as_of": lock_spec.as_of.isoformat(),
        }
    lock = goal.lock
    assert lock
    framework, packages = lock.layers["framework"], lock.layers.get("packages", ())
    return {
        "requirements": [f"{file.name}=={file.version}" for file in framework],
        "packages": [f"{file.name}=={file.version}" for file in packages],
        "constraints": (),
        "indexes": sorted({file.url for file in packages if file.url and file.source == "index"}),
        "apt": [file.name for file in lock.layers.get("apt", ())],
        "base": lock.base and lock.base.name,
        "as_of": lock.as_of and lock.as_of.isoformat(),
    }


def serves_document(gpu: GpuSupport) -> dict[str, object]:
    return {"native": gpu.native, "jit": gpu.jit, "driver": gpu.driver}


def print_plan(goal: Goal, *, err: bool = False) -> None:
    """Print the name, the reasons, what became of the user's lines, and the warnings."""
    typer.secho(goal.environment.name, bold=True, err=err)
    for reason in _reasons(goal):
        typer.echo(f"  {reason}", err=err)
    _print_notes("Left out", goal.left_out, err=err)
    if goal.plan:
        _print_notes("Changed", goal.plan.changed, err=err)
    for warning in goal.all_warnings:
        print_warning(warning)


def print_alternatives(goal: Goal) -> None:
    """Print the nearest requests that can be built, if this one cannot."""
    if goal.plan and goal.plan.missing:
        print_suggestions([options.as_command() for options in goal.plan.alternatives])


def _reasons(goal: Goal) -> list[str]:
    if goal.plan:
        return [reason.text for reason in goal.plan.why]
    if goal.project:
        return [f"From the lock of {goal.project.path}: {goal.environment.description}."]
    return [goal.environment.description]


def _notes_document(goal: Goal) -> dict[str, object]:
    def rows(notes: Sequence[Note]) -> list[dict[str, object]]:
        return [asdict(note.location) | {"reason": note.reason} for note in notes]

    return {"left_out": rows(goal.left_out), "changed": rows(goal.plan.changed if goal.plan else ())}


def _print_notes(title: str, notes: Sequence[Note], *, err: bool) -> None:
    """Print lines under their reasons, since an exported file has dozens of lines for one reason."""
    width = max((len(str(note.location)) for note in notes), default=0)
    for reason in dict.fromkeys(note.reason for note in notes):
        typer.echo(f"{typer.style(f'{title}:', fg='yellow')} {reason}.", err=err)
        for note in notes:
            if note.reason == reason:
                typer.echo(f"  {note.location!s:<{width}}  {note.location.text}", err=err)
