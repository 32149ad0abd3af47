"""`envbuild init`."""

from typing import Annotated

import typer

from envbuild.cli.detection import detection_document, print_questions
from envbuild.cli.options import with_options
from envbuild.cli.output import JsonOption, indented, print_json
from envbuild.cli.plan import plan_document, print_alternatives, print_plan
from envbuild.cli.progress import open_services
from envbuild.model.options import Options
from envbuild.pipeline.init import init_project
from envbuild.pipeline.project import Project
from envbuild.pipeline.resolution import Planned


@with_options
def init(
    options: Options,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing envbuild.yaml.")] = False,
    offline: Annotated[
        bool, typer.Option("--offline", help="Do not use the package indexes to check for conflicts.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    with open_services(offline=offline) as services:
        new = init_project(options, services, force=force)

    project = Project(options=new.options, root=options.directory, services=services)
    resolution = Planned(project=project, plan=new.plan, added_warnings=tuple(new.detection.warnings))
    if as_json:
        files = [file.as_posix() for file in new.options.files]
        written = {"project": str(new.path), "files": files, "card": new.options.card}
        print_json({**written, **plan_document(resolution), **detection_document(new.detection), "advice": new.advice})
        return
    print_plan(resolution)
    print_alternatives(resolution)
    keys = [line for line in new.text.splitlines() if line and not line.startswith("#")]
    typer.echo(f"\nWrote {typer.style(str(new.path), bold=True)}:{indented(keys)}\n")
    print_questions(new.detection)
    for advice in new.advice:
        typer.echo(advice)
    typer.echo("Next: `envbuild make`, or `envbuild run -- python train.py`.")
