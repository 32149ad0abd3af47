"""`envbuild sbom`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from envbuild.cli.options import LockOptions, with_options
from envbuild.cli.output import JsonOption, print_json
from envbuild.cli.prepare import prepare_resolution
from envbuild.cli.progress import open_services
from envbuild.diagnose.diff import contents_of
from envbuild.image.render.sbom import sbom as render_sbom
from envbuild.model.options import Options
from envbuild.pipeline.lock import ensure_locked
from envbuild.util.files import FileKind, check_replaceable, replace_file


@with_options
def sbom(
    options: Options,
    locking: LockOptions,
    image: Annotated[
        str | None, typer.Option(metavar="NAME", help="Describe this local image instead of a request.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", dir_okay=False, help="The file to write. Default: standard output."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    if not image and len(options.specs) == 1 and re.search(r"[:/]|\.lock$", options.specs[0]):
        image = options.specs[0]
    if output:
        check_replaceable(output, FileKind("a CycloneDX bill of materials", "CycloneDX", ("*bom*.json", "*.cdx.json")))
    with open_services(offline=locking.offline) as services:
        if image:
            lock = contents_of(image, Path(), services).lock
        else:
            lock = ensure_locked(prepare_resolution(options, locking, services, use_local_gpus=False, quiet=True)).lock

    if not output:
        typer.echo(render_sbom(lock), nl=False)
        return
    replace_file(output, render_sbom(lock).encode())
    if as_json:
        print_json({"name": lock.environment.name, "sbom": str(output), "components": len(lock.files)})
    else:
        typer.echo(f"Wrote {output}, with the {len(lock.files)} packages of {lock.environment.name}.")
