"""`envbuild init`."""

from typing import Annotated

import typer

from builder.cli.options import with_options
from builder.cli.output import JsonOption, indented, print_json
from builder.cli.plan import plan_document, print_alternatives, print_plan
from builder.cli.progress import open_services
from builder.cli.survey import print_questions, survey_document
from builder.project import Goal
from builder.project.init import init_project
from builder.request import Request


@with_options
def init(
    request: Request,
    force: Annotated[bool, typer.Option("--force", help="Replace the envbuild.yaml that is here.")] = False,
    offline: Annotated[
        bool, typer.Option("--offline", help="Do not ask the indexes whether the packages agree.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    with open_services(offline=offline) as services:
        new = init_project(request, services, force=force)

    goal = Goal(new.plan, warnings=tuple(new.draft.doubts))
    if as_json:
        files = [file.as_posix() for file in new.request.files]
        written = {"project": str(new.path), "files": files, "card": new.request.card}
        print_json({**written, **plan_document(goal), **survey_document(new.draft), "advice": new.advice})
        return
    print_plan(goal)
    print_alternatives(goal)
    keys = [line for line in new.text.splitlines() if line and not line.startswith("#")]
    typer.echo(f"\nWrote {typer.style(str(new.path), bold=True)}:{indented(keys)}\n")
    print_questions(new.draft)
    for advice in new.advice:
        typer.echo(advice)
    typer.echo("Next: `envbuild make`, or `envbuild run -- python train.py`.")
