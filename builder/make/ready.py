"""An image to work in, which is made and verified only if it has not passed on this machine before."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from builder.engine.images import mark_used
from builder.make.image import Made, environment_of, make
from builder.make.obtain import find_image
from builder.make.options import MakeOptions
from builder.make.verification import earlier_pass, expectations_of, with_projects_imports
from builder.model.environment import Environment
from builder.model.report import Report
from builder.project import Goal
from builder.project.code import OwnSource, own_sources, with_code
from builder.publish.matching import Matcher
from builder.services import Services
from builder.store import reports, uses


class Ready(NamedTuple):
    """An image to work in."""

    id: str
    environment: Environment
    report: Report
    """What the checks last said of it on this machine."""
    made: Made | None
    """Set if it was made or verified just now. It may have failed."""


def ensure_ready(goal: Goal, options: MakeOptions, services: Services) -> Ready:
    if goal.payload:
        carrying = make(goal, replace(options, reverify=False), services)
        return Ready(carrying.id, carrying.environment, carrying.report, carrying)
    made, found = None, None
    expected = expectations_of(goal, options, services)
    if options.verify:
        expected = with_projects_imports(expected, goal, services)
    sources = own_sources(goal, live=options.live_code)
    for candidate in _with_acceptable_code(goal, sources, options, services):
        found = find_image(Matcher(candidate, services), options.registry, services)
        if found and (not options.verify or earlier_pass(found, expected, options, services)):
            image = found
            break
    else:
        services.reporter.note(f"{'Verifying' if found else 'Making'} {goal.environment.name}")
        made = make(goal, options, services, sources)
        image = made.id
    mark_used(services.engine, image)
    uses.record(services.store, image)
    report = reports.recall(services.store, image, services.machine)
    return Ready(image, environment_of(image, goal, services), report, made)


def _with_acceptable_code(
    goal: Goal, sources: Sequence[OwnSource], options: MakeOptions, services: Services
) -> Iterator[Goal]:
    """Yield the goal with each state of its local packages whose image will do. The current state comes last."""
    if options.live_code and sources:
        from builder.project.editable import with_earlier_code

        yield from with_earlier_code(goal, sources, services.store)
    yield with_code(goal, services.store, live=options.live_code, sources=sources)
