"""An image to work in, which is made and verified only if it has not passed on this machine before."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from envbuild.cache import reports, uses
from envbuild.model.environment import Environment
from envbuild.model.report import Report
from envbuild.pipeline import Goal
from envbuild.pipeline.code import LocalSource, local_sources, with_code
from envbuild.pipeline.make.image import Made, environment_of, make
from envbuild.pipeline.make.obtain import find_image
from envbuild.pipeline.make.options import MakeOptions
from envbuild.pipeline.make.verification import earlier_pass, expectations_of, with_projects_imports
from envbuild.pipeline.publish.matching import Matcher
from envbuild.runtime.engine.images import mark_used
from envbuild.services import Services


class Ready(NamedTuple):
    """An image to work in."""

    id: str
    environment: Environment
    report: Report
    """What the checks last said of it on this machine."""
    made: Made | None
    """Set if it was made or verified just now. It may have failed."""


def ensure_ready(goal: Goal, options: MakeOptions, services: Services) -> Ready:
    if goal.application:
        carrying = make(goal, replace(options, reverify=False), services)
        return Ready(carrying.id, carrying.environment, carrying.report, carrying)
    made, found = None, None
    expected = expectations_of(goal, options, services)
    if options.verify:
        expected = with_projects_imports(expected, goal, services)
    sources = local_sources(goal, live=options.live_code)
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
    uses.record(services.cache, image)
    report = reports.recall(services.cache, image, services.machine)
    return Ready(image, environment_of(image, goal, services), report, made)


def _with_acceptable_code(
    goal: Goal, sources: Sequence[LocalSource], options: MakeOptions, services: Services
) -> Iterator[Goal]:
    """Yield the goal with each state of its local packages whose image will do. The current state comes last."""
    if options.live_code and sources:
        from envbuild.pipeline.editable import with_earlier_code

        yield from with_earlier_code(goal, sources, services.cache)
    yield with_code(goal, services.cache, live=options.live_code, sources=sources)
