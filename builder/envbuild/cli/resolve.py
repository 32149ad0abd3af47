"""`envbuild resolve`."""

from dataclasses import replace

from envbuild import pipeline as project
from envbuild.cli.options import with_options
from envbuild.cli.output import JsonOption, print_json
from envbuild.cli.plan import plan_document, print_alternatives, print_plan
from envbuild.model.options import Options
from envbuild.services import Services


@with_options
def resolve(options: Options, as_json: JsonOption = False) -> None:
    with Services() as services:
        goal = project.load(options, services, for_this_machine=True)
        if goal.project:
            goal = project.warn_of_misfit(goal, services)
    if goal.is_stale:
        stale = f"{goal.lock_path} is stale. `envbuild lock` or `envbuild make` renews it."
        goal = replace(goal, warnings=(*goal.warnings, stale))

    if as_json:
        print_json(plan_document(goal))
    else:
        print_plan(goal)
        print_alternatives(goal)
