"""`envbuild resolve`."""

from envbuild.cli.options import with_options
from envbuild.cli.output import JsonOption, print_json
from envbuild.cli.plan import plan_document, print_alternatives, print_plan
from envbuild.model.options import Options
from envbuild.pipeline.load import load_project
from envbuild.pipeline.resolve import resolve as resolve_stage
from envbuild.services import Services


@with_options
def resolve(options: Options, as_json: JsonOption = False) -> None:
    with Services() as services:
        project = load_project(options, services, detect=False)
        resolution = resolve_stage(project)
    if project.lock_path and resolution.previous:
        stale = f"{project.lock_path} is stale. `envbuild lock` or `envbuild make` updates it."
        resolution = resolution.with_warnings(stale)

    if as_json:
        print_json(plan_document(resolution))
    else:
        print_plan(resolution)
        print_alternatives(resolution)
