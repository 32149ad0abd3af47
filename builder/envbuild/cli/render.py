"""`envbuild render`."""

from pathlib import Path
from typing import Annotated

import typer

from envbuild.cli.options import LockOptions, with_options
from envbuild.cli.output import JsonOption, print_json, shell_line
from envbuild.cli.plan import resolution_document
from envbuild.cli.prepare import prepare_resolution
from envbuild.cli.progress import open_services
from envbuild.image.build.context import check_directory
from envbuild.model.options import Options
from envbuild.pipeline.render import render_context


@with_options
def render(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new or empty directory.")],
    options: Options,
    locking: LockOptions,
    as_json: JsonOption = False,
) -> None:
    check_directory(output)
    with open_services(offline=locking.offline) as services:
        resolution = prepare_resolution(options, locking, services, use_local_gpus=False)
        tag = render_context(resolution, output)

    if as_json:
        print_json({**resolution_document(resolution), "context": str(output)})
        return
    image = f"envbuild:{tag}"
    typer.echo(f"Rendered {output / 'Dockerfile'}. Build and check it with:")
    typer.echo(f"  docker build --network none --tag {image} {shell_line(output)}")
    typer.echo(f"  envbuild verify {image}")
