"""`envbuild render`."""

from pathlib import Path
from typing import Annotated

import typer

from builder.build.context import check_folder
from builder.cli.goal import load_goal
from builder.cli.options import LockOptions, with_options
from builder.cli.output import JsonOption, print_json, shell_line
from builder.cli.plan import goal_document
from builder.cli.progress import open_services
from builder.make.context import render_goal
from builder.request import Request


@with_options
def render(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new or empty directory.")],
    request: Request,
    locking: LockOptions,
    as_json: JsonOption = False,
) -> None:
    check_folder(output)
    with open_services(offline=locking.offline) as services:
        goal = load_goal(request, locking, services, for_this_machine=False)
        tag = render_goal(goal, output, services)

    if as_json:
        print_json({**goal_document(goal), "context": str(output)})
        return
    image = f"envbuild:{tag}"
    typer.echo(f"Rendered {output / 'Dockerfile'}. Build and check it with:")
    typer.echo(f"  docker build --network none --tag {image} {shell_line(output)}")
    typer.echo(f"  envbuild verify {image}")
