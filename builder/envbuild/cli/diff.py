"""`envbuild diff`."""

from pathlib import Path
from typing import Annotated

import typer

from envbuild.cli.changes import print_changes
from envbuild.cli.output import JsonOption, print_json
from envbuild.diagnose.diff import compare, contents_of
from envbuild.services import Services


def diff(
    old: Annotated[str, typer.Argument(metavar="A", help="A lock file or a local image.")],
    new: Annotated[str, typer.Argument(metavar="B", help="The lock file or local image to compare with A.")],
    as_json: JsonOption = False,
) -> None:
    with Services() as services:
        difference = compare(contents_of(old, Path(), services), contents_of(new, Path(), services))
    if as_json:
        print_json(
            {
                "same": difference.same,
                "environment": [change._asdict() for change in difference.environment],
                "changes": [change._asdict() for change in difference.packages],
                "layers": difference.layers,
            }
        )
        return
    for title, changes in (("Environment", difference.environment), ("Packages", difference.packages)):
        if changes:
            typer.secho(title, bold=True)
            print_changes(changes)
    if difference.layers:
        typer.echo(f"{typer.style('Layers that differ:', bold=True)} {', '.join(difference.layers)}")
    if difference.same and difference.layers is None:
        typer.echo("Both have the same packages.")
    elif difference.same:
        typer.echo("Both have the same packages, and their layers are identical.")
