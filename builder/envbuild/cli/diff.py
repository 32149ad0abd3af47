"""`envbuild diff`."""

from typing import Annotated

import typer

from envbuild.cli.changes import print_changes
from envbuild.cli.output import JsonOption, print_json
from envbuild.diagnose.diff import compare, contents_of
from envbuild.services import Services


def diff(
    old: Annotated[str, typer.Argument(metavar="A", help="A lock file or a local image.")],
    new: Annotated[str, typer.Argument(metavar="B", help="Another.")],
    as_json: JsonOption = False,
) -> None:
    with Services() as services:
        found = compare(contents_of(old, services), contents_of(new, services))
    if as_json:
        print_json(
            {
                "same": found.same,
                "environment": [change._asdict() for change in found.environment],
                "changes": [change._asdict() for change in found.packages],
                "layers": found.layers,
            }
        )
        return
    for title, changes in (("Environment", found.environment), ("Packages", found.packages)):
        if changes:
            typer.secho(title, bold=True)
            print_changes(changes)
    if found.layers:
        typer.echo(f"{typer.style('Layers that differ:', bold=True)} {', '.join(found.layers)}")
    if found.same and found.layers is None:
        typer.echo("They have the same packages.")
    elif found.same:
        typer.echo("They have the same packages, and the same layers to the byte.")
