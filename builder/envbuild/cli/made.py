"""An image that was made, pulled or pushed, as text or JSON."""

import typer

from envbuild.cli.output import gigabytes, indented, print_json
from envbuild.cli.plan import goal_document
from envbuild.cli.report import print_advice, print_report, report_json
from envbuild.errors import VERIFICATION_FAILED
from envbuild.image.render.workspace import memory_variables
from envbuild.model.report import Check
from envbuild.pipeline import Goal
from envbuild.pipeline.make import Made
from envbuild.runtime.engine.launch import mount_options
from envbuild.services import Services

_SOURCES = {"built": "built now", "pulled": "pulled now", "local": "already here"}

_EXPECTED = ("ignored", "dockerignore", "generated")
"""The reasons for leaving a file out that will not surprise the user."""


def print_made(made: Made, goal: Goal | None, services: Services, *, as_json: bool) -> None:
    """Print the report and how to use the image. Exit if it failed its checks."""
    if as_json:
        print_json(_document(made, goal))
        print_advice(made.report)
    else:
        print_report(made.report)
        _print_summary(made, goal, services)
    if made.report.level == "failed":
        raise typer.Exit(VERIFICATION_FAILED)


def _document(made: Made, goal: Goal | None) -> dict[str, object]:
    document: dict[str, object] = {"image": made.image, "source": made.source, "size": made.size}
    if goal:
        document |= goal_document(goal)
    if packed := made.packed:
        document["project"] = {
            "files": packed.files,
            "left_out": {name: why for name, why in packed.left_out.items() if why not in _EXPECTED},
            "ignored": {name: why for name, why in packed.left_out.items() if why in _EXPECTED},
            "command": packed.command,
            "source": packed.source,
            "revision": packed.revision,
        }
    if made.code_left_out:
        document["local_packages"] = {name: {"left_out": paths} for name, paths in made.code_left_out.items()}
    if made.repairs:
        document["repairs"] = [str(repair) for repair in made.repairs]
    if made.published:
        document |= {"pushed": made.published.references, "digest": made.published.digest}
    warnings = [*(goal.all_warnings if goal else ()), *made.warnings, *made.report.warnings]
    return {**document, "name": made.environment.name, **report_json(made.report), "warnings": warnings}


def _is_of_project(check: Check, goal: Goal | None) -> bool:
    """Return whether a check is of the user's command or code, which building again would not change."""
    package, _, step = check.name.rpartition(".")
    return step in ("command", "code") or bool(goal and package in goal.local_directories)


def _print_summary(made: Made, goal: Goal | None, services: Services) -> None:
    typer.echo(f"\n{typer.style(made.image, bold=True)}  {gigabytes(made.size)}, {_SOURCES[made.source]}")
    typer.echo(f"  {made.environment.description}")
    for repair in made.repairs:
        typer.echo(f"  Repaired with {repair}.")
    if made.report.level == "failed":
        typer.echo("  It failed verification, so it was given no other name and was not pushed.")
        if not all(_is_of_project(check, goal) for check in made.report.failures):
            typer.echo("  `make --rebuild` locks and builds it afresh.")
        typer.echo("  To look inside:")
        typer.echo(f"  {made.program} run --rm -it {made.image} bash")
        return

    gpus = "--gpus all" if made.program == "docker" else "--device nvidia.com/gpu=all"
    words = [made.program, "run --rm -it"]
    if made.environment.gpu:
        words.append(gpus)
        words += [f"-e {name}={value}" for name, value in memory_variables(made.environment).items()]
    words += mount_options(services.engine)
    words.append("--shm-size 2g" if made.has_files else '--shm-size 2g -v "${PWD}:/work"')
    typer.echo(f"  {' '.join(words)} {made.image}")
    if made.report.level == "gpu-ready":
        typer.echo(f"  Leave out {gpus} on a machine that has no GPU to give.")
    if made.published:
        typer.echo(f"\nPushed as:{indented(made.published.references)}")
