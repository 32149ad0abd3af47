"""`make`: get an image, verify it, and only then give it its name and publish it.

Repairing and publishing load their libraries when they are needed, since asking again should take no time.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from builder.engine import images
from builder.engine.client import Program, program_of
from builder.engine.container import remove_orphans
from builder.make.obtain import Source, obtain_image
from builder.make.options import MakeOptions
from builder.make.verification import verify
from builder.model import labels
from builder.model.environment import Environment
from builder.model.lock import Repair
from builder.model.report import Report
from builder.project import Goal
from builder.project.code import with_code
from builder.services import Services

if TYPE_CHECKING:
    from builder.publish.push import Published


@dataclass(frozen=True, kw_only=True)
class Made:
    """An image that `make` has ended with, whether or not it passed."""

    image: str
    """Its name."""
    id: str
    source: Source
    environment: Environment
    size: int
    report: Report
    program: Program
    """The command of the engine that holds it."""
    warnings: tuple[str, ...] = ()
    repairs: tuple[Repair, ...] = ()
    """What was changed just now, so that its packages work."""
    published: "Published | None" = None


def make(goal: Goal, options: MakeOptions, services: Services) -> Made:
    """Find, pull or build the goal's image; verify, repair, tag and push it."""
    options.check_for(goal, offline=services.offline)
    engine = services.engine
    with services.store.in_use():
        if options.push:
            from builder.publish.push import open_for_writing, publish

            repository = open_for_writing(options.registry)
        remove_orphans(engine)
        goal = with_code(goal, services.store, live=options.live_code)
        image = obtain_image(goal, options, services)
        environment = environment_of(image.id, goal, services)
        report = verify(image.id, goal, options, services)
        repairs: tuple[Repair, ...] = ()
        if report.fatal_faults and image.source != "pulled" and not options.pull_only:
            from builder.make.repair import repair

            image, report, repairs = repair(image, report, goal, options=options, services=services)
        made = Made(
            image=_tag(image.id, environment, report, options=options, services=services),
            id=image.id,
            source=image.source,
            environment=environment,
            size=images.size(engine, image.id),
            report=report,
            program=program_of(engine),
            warnings=image.warnings,
            repairs=repairs,
        )
        if options.push and report.passed:
            return replace(made, published=publish(image.id, report, repository, services, hold=options.hold))
        return made


def environment_of(image: str, goal: Goal, services: Services) -> Environment:
    """Return what an image holds: the goal's environment, unless the image was pulled as a substitute for it."""
    found = labels.environment_in(images.labels_of(images.inspect(services.engine, image)))
    return found if found and found.name != goal.environment.name else goal.environment


def _tag(image: str, environment: Environment, report: Report, *, options: MakeOptions, services: Services) -> str:
    """Tag an image, and return the name.

    One that failed is kept under another name: it can be looked into, and need not be built again if the fault was
    this machine's.
    """
    failed_name = f"envbuild-failed:{environment.name}"
    if report.level == "failed":
        images.tag(services.engine, image, failed_name)
        return failed_name
    name = options.tag or f"envbuild:{environment.name}"
    images.tag(services.engine, image, name)
    images.untag(services.engine, failed_name)
    return name
