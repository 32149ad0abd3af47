"""Printing a resolved environment and the reasons for it, as text or JSON."""

from collections.abc import Sequence
from dataclasses import asdict

import typer

from envbuild.cli.detection import detection_document
from envbuild.cli.output import print_suggestions, print_warning
from envbuild.model.environment import GpuSupport
from envbuild.model.location import Note
from envbuild.pipeline.project import FromDetection
from envbuild.pipeline.resolution import Locked, Resolution


def resolution_document(resolution: Resolution) -> dict[str, object]:
    """Return the JSON fields that are common to all commands which resolve an environment."""
    origin = resolution.project.origin
    detected = detection_document(origin.detection) if isinstance(origin, FromDetection) else {}
    return {
        "name": resolution.environment.name,
        "warnings": resolution.warnings,
        **_notes_document(resolution),
        **detected,
    }


def plan_document(resolution: Resolution) -> dict[str, object]:
    """Return the JSON of `resolve`."""
    plan, environment, gpu = resolution.plan, resolution.environment, resolution.environment.gpu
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
        "warnings": resolution.warnings,
        "why": _reasons(resolution),
        "serves": gpu and serves_document(gpu),
        **_contents_document(resolution),
        **_notes_document(resolution),
        "missing": plan and plan.missing,
        "instead": [options.as_command() for options in plan.alternatives] if plan else (),
    }


def _contents_document(resolution: Resolution) -> dict[str, object]:
    """Return the JSON fields that list the packages. If there is no plan, they are the lock's pinned versions."""
    if resolution.plan:
        lock_spec, added = resolution.plan.lock_spec, resolution.plan.lock_spec.user_packages
        return {
            "requirements": lock_spec.requirements,
            "packages": added.packages,
            "constraints": added.constraints,
            "indexes": added.indexes,
            "apt": added.apt,
            "base": lock_spec.base,
            "as_of": lock_spec.as_of.isoformat(),
        }
    assert isinstance(resolution, Locked)
    lock = resolution.lock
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


def print_plan(resolution: Resolution, *, err: bool = False) -> None:
    """Print the environment's name, the reasons for it, the lines that were left out or changed, and the warnings."""
    typer.secho(resolution.environment.name, bold=True, err=err)
    for reason in _reasons(resolution):
        typer.echo(f"  {reason}", err=err)
    _print_notes("Left out", resolution.left_out, err=err)
    if resolution.plan:
        _print_notes("Changed", resolution.plan.changed, err=err)
    for warning in resolution.warnings:
        print_warning(warning)


def print_alternatives(resolution: Resolution) -> None:
    """If the plan cannot be built, print the most similar commands that can."""
    if resolution.plan and resolution.plan.missing:
        print_suggestions([options.as_command() for options in resolution.plan.alternatives])


def _reasons(resolution: Resolution) -> list[str]:
    if resolution.plan:
        return [reason.text for reason in resolution.plan.why]
    if resolution.project.file:
        return [f"From the lock of {resolution.project.file.path}: {resolution.environment.description}."]
    return [resolution.environment.description]


def _notes_document(resolution: Resolution) -> dict[str, object]:
    def rows(notes: Sequence[Note]) -> list[dict[str, object]]:
        return [asdict(note.location) | {"reason": note.reason} for note in notes]

    return {"left_out": rows(resolution.left_out), "changed": rows(resolution.plan.changed if resolution.plan else ())}


def _print_notes(title: str, notes: Sequence[Note], *, err: bool) -> None:
    """Print the lines grouped by reason, since an exported environment can have dozens of lines with one reason."""
    width = max((len(str(note.location)) for note in notes), default=0)
    for reason in dict.fromkeys(note.reason for note in notes):
        typer.echo(f"{typer.style(f'{title}:', fg='yellow')} {reason}.", err=err)
        for note in notes:
            if note.reason == reason:
                typer.echo(f"  {note.location!s:<{width}}  {note.location.text}", err=err)
