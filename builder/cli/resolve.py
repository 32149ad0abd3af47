"""`envbuild resolve`."""

from dataclasses import replace

from builder import project
from builder.cli.options import with_options
from builder.cli.output import JsonOption, print_json
from builder.cli.plan import plan_document, print_alternatives, print_plan
from builder.request import Request
from builder.services import Services


@with_options
def resolve(request: Request, as_json: JsonOption = False) -> None:
    with Services() as services:
        goal = project.load(request, services, for_this_machine=True)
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
