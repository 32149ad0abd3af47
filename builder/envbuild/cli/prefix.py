"""The result of `envbuild make --prefix`, as text or JSON."""

import typer

from envbuild.cli.output import print_json
from envbuild.cli.plan import resolution_document
from envbuild.cli.report import print_advice, print_report, report_json
from envbuild.errors import VERIFICATION_FAILED
from envbuild.pipeline.prefix.install import Installed
from envbuild.pipeline.resolution import Resolution

_SOURCES = {"built": "installed now", "local": "already here"}
_AFTER_FAILURE = {
    "built": "so the installation was undone. --no-verify keeps the installation, so that you can inspect it",
    "local": "though it was installed earlier. --rebuild installs it again",
}


def print_installed(made: Installed, resolution: Resolution, *, as_json: bool) -> None:
    """Print the report and how to use the directory. Exit if it failed its checks."""
    if as_json:
        about = {**resolution_document(resolution), "image": None, "prefix": str(made.directory), "source": made.source}
        warnings = [*resolution.warnings, *made.warnings, *made.report.warnings]
        print_json({**about, **report_json(made.report), "warnings": warnings})
        print_advice(made.report)
    else:
        print_report(made.report)
    if made.report.level == "failed":
        typer.echo(f"\n{made.directory} failed verification, {_AFTER_FAILURE[made.source]}.", err=True)
        raise typer.Exit(VERIFICATION_FAILED)
    if not as_json:
        typer.echo(f"\n{typer.style(str(made.directory), bold=True)}  {_SOURCES[made.source]}")
        typer.echo(f"  {made.environment.description}\n  . {made.directory}/bin/activate")
