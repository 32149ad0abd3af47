"""`make`: get an image, verify it, and only then give it its name and publish it.

Repairing and publishing load their libraries when they are needed, since asking again should take no time.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from builder.engine import images
from builder.engine.client import Program, program_of
from builder.engine.container import remove_orphans
from builder.errors import BuildFailed
from builder.make.obtain import Obtained, Source, obtain_image
from builder.make.options import MakeOptions
from builder.make.verification import verify
from builder.model import labels
from builder.model.environment import Environment
from builder.model.lock import Repair
from builder.model.payload import Packed
from builder.model.report import Report
from builder.project import Goal
from builder.project.code import forget_code, with_code
from builder.services import Services
from builder.store import uses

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
    has_files: bool = False
    """Whether it carries the project's files, so that it needs no mount."""
    packed: Packed | None = None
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
        if goal.payload:
            from builder.project.packing import with_payload

            goal = with_payload(goal, services.store, services.reporter, live=not options.rebuild)
            made = _make_with_payload(goal, options, services)
        else:
            made = _make_environment(with_code(goal, services.store, live=options.live_code), options, services)
        if options.push and made.report.passed:
            return replace(made, published=publish(made.id, made.report, repository, services, hold=options.hold))
        return made


def _make_environment(goal: Goal, options: MakeOptions, services: Services) -> Made:
    try:
        image = obtain_image(goal, options, services)
    except BuildFailed:
        forget_code(goal, services.store)
        raise
    report = verify(image.id, goal, options, services)
    repairs: tuple[Repair, ...] = ()
    if report.fatal_faults and image.source != "pulled" and not options.pull_only:
        from builder.make.repair import repair

        image, report, repairs = repair(image, report, goal, options=options, services=services)
    if report.level == "failed":
        forget_code(goal, services.store)
    return replace(_named(image, report, goal, options, services), repairs=repairs)


def _make_with_payload(goal: Goal, options: MakeOptions, services: Services) -> Made:
    """The environment is made first, as an image of its own that `run` and the next edit find."""
    from builder.make.payload import existing_image, with_layer

    below = None
    if not (image := existing_image(goal, options, services)):
        plain = replace(options, tag=None, exact=True, reverify=options.repair)
        below = _make_environment(replace(goal, payload=None, packed=None), plain, services)
        if below.report.level == "failed":
            return below
        image = Obtained(with_layer(below.id, goal, services), "built", below.warnings)
    made = _named(image, verify(image.id, goal, options, services), goal, options, services)
    return replace(made, packed=goal.packed, repairs=below.repairs if below else ())


def _named(image: Obtained, report: Report, goal: Goal, options: MakeOptions, services: Services) -> Made:
    engine = services.engine
    found = images.labels_of(images.inspect(engine, image.id))
    environment = environment_of(image.id, goal, services)
    uses.record(services.store, image.id)
    return Made(
        image=_tag(image.id, labels.tag_of(found), report, options=options, services=services),
        id=image.id,
        source=image.source,
        environment=environment,
        size=images.size(engine, image.id),
        report=report,
        program=program_of(engine),
        warnings=image.warnings,
        has_files=found.get(labels.CARRIES) == "files",
    )


def environment_of(image: str, goal: Goal, services: Services) -> Environment:
    """Return what an image holds: the goal's environment, unless the image was pulled as a substitute for it."""
    found = labels.environment_in(images.labels_of(images.inspect(services.engine, image)))
    return found if found and found.name != goal.environment.name else goal.environment


def _tag(image: str, tag: str, report: Report, *, options: MakeOptions, services: Services) -> str:
    """Tag an image, and return the name.

    One that failed is kept under another name: it can be looked into, and need not be built again if the fault was
    this machine's.
    """
    failed_name = f"envbuild-failed:{tag}"
    if report.level == "failed":
        images.tag(services.engine, image, failed_name)
        return failed_name
    name = options.tag or f"envbuild:{tag}"
    images.tag(services.engine, image, name)
    images.untag(services.engine, failed_name)
    return name
