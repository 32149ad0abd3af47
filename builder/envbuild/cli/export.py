"""`envbuild export`: the image for an editor, for Compose, or for a cluster."""

import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from envbuild.cli.cluster_options import JobOptions, cluster_option
from envbuild.cli.options import LockOptions, with_options
from envbuild.cli.output import JsonOption, indented, print_json
from envbuild.cli.plan import resolution_document
from envbuild.cli.prepare import prepare_resolution
from envbuild.cli.progress import open_services
from envbuild.cli.ready import ready_image
from envbuild.cli.trailing import KeepsTrailing, trailing_words
from envbuild.errors import BadInput
from envbuild.export.files import Kind, check_no_compose_file, usual_path, write_export
from envbuild.export.sif import find_apptainer, write_sif
from envbuild.image.render.export import check_apptainer_variables
from envbuild.model.options import Options
from envbuild.pipeline.image import MakeSettings
from envbuild.pipeline.registry import chosen_registry
from envbuild.pipeline.tags import unique_tag
from envbuild.runtime.engine.images import check_reference
from envbuild.util.files import check_free

_JOBS = frozenset({Kind.KUBERNETES, Kind.SLURM})


class ExportParser(KeepsTrailing):
    uses, usage = _JOBS, "[-- COMMAND...]"


@with_options
def export(
    context: typer.Context,
    kind: Annotated[
        Kind, typer.Argument(metavar="KIND", help="devcontainer, compose, apptainer, sif, kubernetes or slurm.")
    ],
    options: Options,
    locking: LockOptions,
    job: JobOptions,
    prefix: Annotated[
        Path | None,
        cluster_option("--prefix", metavar="DIR", help="Slurm: run in this directory from `make --prefix`."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="PATH", help="The file, or a devcontainer's directory.")
    ] = None,
    image: Annotated[
        str | None, typer.Option(metavar="NAME", help="The image's name, if you tagged or pushed it as another.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
    as_json: JsonOption = False,
) -> None:
    make_line = options.as_command()
    if locking.lock:
        make_line += f" --lock {shlex.quote(str(locking.lock))}"
    if kind in _JOBS:
        from envbuild.cli.export_job import export_job  # slow to load

        with open_services(offline=locking.offline) as services:
            export_job(
                kind,
                options,
                locking,
                job,
                services,
                image=image,
                prefix=prefix,
                command=trailing_words(context),
                made_by=make_line,
                output=output,
                force=force,
                as_json=as_json,
            )
        return

    if prefix or job != JobOptions():
        raise BadInput("The options under `On a cluster` in --help are for `export kubernetes` and `export slurm`.")
    if image is not None:
        if kind is Kind.SIF:
            raise BadInput("A .sif file is always made from the image of the request. Leave --image out.")
        check_reference(re.sub(r"@sha256:[0-9a-f]{64}\Z", "", image))
    if kind is Kind.COMPOSE and not output:
        check_no_compose_file(options.directory)

    with open_services(offline=locking.offline) as services:
        resolution = prepare_resolution(options, locking, services, quiet=True)
        path = output or usual_path(kind, resolution.environment)
        name = image or f"envbuild:{unique_tag(resolution)}"
        env = resolution.project.application.variables if resolution.project.application else {}
        if kind is Kind.SIF:
            check_free(path, force=force)
            check_apptainer_variables(env)
            find_apptainer()
            ready = ready_image(resolution, MakeSettings(registry=chosen_registry(None, services, resolution.project)))
            write_sif(ready.id, ready.environment, path, services)
            name, written = name if ready.name == ready.id else ready.name, [path]
        else:
            written = write_export(
                kind,
                resolution.environment,
                path,
                directory=options.directory,
                image=name,
                made_by=make_line,
                env=env,
                force=force,
            )

    steps = [_use_line(kind, path, gpu=bool(resolution.environment.gpu))]
    if not image and kind is not Kind.SIF:
        steps.insert(0, make_line)
    if as_json:
        print_json(
            {**resolution_document(resolution), "image": name, "files": [str(file) for file in written], "next": steps}
        )
        return
    for file in written:
        typer.echo(f"Wrote {file}")
    typer.echo(f"\nNext:{indented(steps)}")


def _use_line(kind: Kind, path: Path, *, gpu: bool) -> str:
    if kind is Kind.DEVCONTAINER:
        return "Open this directory in your editor, and choose Reopen in Container."
    file = shlex.quote(str(path))
    if kind is Kind.COMPOSE:
        return f"docker compose -f {file} run --rm app python train.py"
    if kind is Kind.APPTAINER:
        return f"apptainer build {shlex.quote(str(path.with_suffix('.sif')))} {file}"
    return f"apptainer run --nv {file} python train.py" if gpu else f"apptainer run {file} python train.py"
