"""Getting the image for `run` and `export sif`, and printing the result of its checks."""

from collections.abc import Sequence
from typing import NoReturn

import typer

from envbuild.cli.output import print_warning
from envbuild.cli.report import print_advice
from envbuild.errors import VERIFICATION_FAILED
from envbuild.model.report import Check
from envbuild.pipeline.image import Image, MakeSettings
from envbuild.pipeline.resolution import Resolution
from envbuild.pipeline.run.image import ensure_image
from envbuild.pipeline.verify import last_report


def ready_image(resolution: Resolution, settings: MakeSettings) -> Image:
    """Return the environment's image, making it if necessary. Exit if it has just failed its checks."""
    image, is_new = ensure_image(resolution, settings)
    if is_new:
        print_advice(image.report)
        if image.report.failures:
            exit_failed(image.report.failures, f"{image.name} failed verification. --no-verify uses it anyway.")
        typer.echo(f"{image.name}: {image.report.level}", err=True)

    if not settings.verify:
        report = last_report(image)
        if failures := ", ".join(check.name for check in report.failures):
            print_warning(f"This image failed verification: {failures}. `envbuild make` shows the details.")
        elif not report.passed:
            print_warning("This image has not been verified on this machine.")
    return image


def exit_failed(failures: Sequence[Check], conclusion: str) -> NoReturn:
    for check in failures:
        typer.echo(f"{typer.style('failed', fg='red')}  {check.name}  {check.detail}", err=True)
    typer.echo(conclusion, err=True)
    raise typer.Exit(VERIFICATION_FAILED)
