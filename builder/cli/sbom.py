"""`envbuild sbom`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from builder.cli.goal import load_goal
from builder.cli.options import LockOptions, with_options
from builder.cli.output import JsonOption, print_json
from builder.cli.progress import open_services
from builder.files import FileKind, check_replaceable, replace_file
from builder.maintain.diff import contents_of
from builder.project import obtain_lock
from builder.render.sbom import sbom as render_sbom
from builder.request import Request


@with_options
def sbom(
    request: Request,
    locking: LockOptions,
    image: Annotated[str | None, typer.Option(metavar="NAME", help="A local image, in place of a request.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", dir_okay=False, help="Else standard output.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    if not image and len(request.specs) == 1 and re.search(r"[:/]|\.lock$", request.specs[0]):
        image = request.specs[0]
    if output:
        check_replaceable(output, FileKind("a CycloneDX bill of materials", "CycloneDX", ("*bom*.json", "*.cdx.json")))
    with open_services(offline=locking.offline) as services:
        if image:
            lock = contents_of(image, services).lock
        else:
            lock = obtain_lock(load_goal(request, locking, services, for_this_machine=False, quiet=True), services)

    if not output:
        typer.echo(render_sbom(lock), nl=False)
        return
    replace_file(output, render_sbom(lock).encode())
    if as_json:
        print_json({"name": lock.environment.name, "sbom": str(output), "components": len(lock.files)})
    else:
        typer.echo(f"Wrote {output}, with the {len(lock.files)} packages of {lock.environment.name}.")
