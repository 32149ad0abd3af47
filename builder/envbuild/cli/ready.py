"""Getting the image that `run` and `export sif` work with, and what is printed on the way."""

from collections.abc import Sequence
from typing import NoReturn

import typer

from envbuild.cli.output import print_warning
from envbuild.cli.report import print_advice
from envbuild.errors import VERIFICATION_FAILED
from envbuild.model.report import Check
from envbuild.pipeline import Goal
from envbuild.pipeline.make import MakeOptions
from envbuild.pipeline.make.ready import Ready, ensure_ready
from envbuild.services import Services


def ready_image(goal: Goal, options: MakeOptions, services: Services) -> Ready:
    """Return the goal's image, or exit if it has just failed its checks."""
    image = ensure_ready(goal, options, services)
    if made := image.made:
        print_advice(made.report)
        if made.report.failures:
            exit_failed(made.report.failures, f"{made.image} failed verification. --no-verify uses it all the same.")
        typer.echo(f"{made.image}: {made.report.level}", err=True)

    if failures := ", ".join(check.name for check in image.report.failures):
        print_warning(f"This image failed verification: {failures}. `envbuild make` says how.")
    elif not image.report.passed:
        print_warning("This image has not been verified on this machine.")
    return image


def exit_failed(failures: Sequence[Check], conclusion: str) -> NoReturn:
    for check in failures:
        typer.echo(f"{typer.style('failed', fg='red')}  {check.name}  {check.detail}", err=True)
    typer.echo(conclusion, err=True)
    raise typer.Exit(VERIFICATION_FAILED)
