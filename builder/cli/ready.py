"""Getting the image that `run` and `export sif` work with, and what is printed on the way."""

import typer

from builder.cli.output import print_warning
from builder.cli.report import print_advice
from builder.errors import VERIFICATION_FAILED
from builder.make import MakeOptions
from builder.make.ready import Ready, ensure_ready
from builder.project import Goal
from builder.services import Services


def ready_image(goal: Goal, options: MakeOptions, services: Services) -> Ready:
    """Return the goal's image, or exit if it has just failed its checks."""
    image = ensure_ready(goal, options, services)
    if made := image.made:
        for check in made.report.failures:
            typer.echo(f"{typer.style('failed', fg='red')}  {check.name}  {check.detail}", err=True)
        print_advice(made.report)
        if made.report.failures:
            typer.echo(f"{made.image} failed verification. --no-verify uses it all the same.", err=True)
            raise typer.Exit(VERIFICATION_FAILED)
        typer.echo(f"{made.image}: {made.report.level}", err=True)

    if failures := ", ".join(check.name for check in image.report.failures):
        print_warning(f"This image failed verification: {failures}. `envbuild make` says how.")
    elif not image.report.passed:
        print_warning("This image has not been verified on this machine.")
    return image
