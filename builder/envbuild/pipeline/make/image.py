"""`make`: get an image, verify it, and only then give it its name and publish it.

Repairing and publishing load their libraries when they are needed, since asking again should take no time.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from envbuild.cache import uses
from envbuild.model import labels
from envbuild.model.application import ApplicationLayer
from envbuild.model.environment import Environment
from envbuild.model.lock import Repair
from envbuild.model.report import Report
from envbuild.pipeline import Goal
from envbuild.pipeline.code import LocalSource, with_code
from envbuild.pipeline.make.obtain import Obtained, Source, obtain_image
from envbuild.pipeline.make.options import MakeOptions
from envbuild.pipeline.make.tagging import tag_image
from envbuild.pipeline.make.verification import verify
from envbuild.runtime.engine import images, usage
from envbuild.runtime.engine.client import Program, program_of
from envbuild.runtime.engine.container import remove_orphans
from envbuild.services import Services

if TYPE_CHECKING:
    from envbuild.pipeline.publish.push import Published

_LARGEST_BUILD_RECORD = 20 * 10**6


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
    packed: ApplicationLayer | None = None
    code_left_out: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    published: "Published | None" = None


def make(goal: Goal, options: MakeOptions, services: Services, sources: Sequence[LocalSource] | None = None) -> Made:
    """Find, pull or build the goal's image; verify, repair, tag and push it.

    `sources` are the files of its local packages, if the caller has already listed them.
    """
    options.check_for(goal, offline=services.offline)
    engine = services.engine
    with services.cache.in_use():
        if options.push:
            from envbuild.pipeline.publish.push import open_for_writing, publish

            repository = open_for_writing(options.registry)
        remove_orphans(engine)
        if goal.application:
            from envbuild.pipeline.packing import with_application

            goal = with_application(goal, services.cache, services.reporter)
            made = _make_with_payload(goal, options, services)
        else:
            goal = with_code(goal, services.cache, services.reporter, live=options.live_code, sources=sources)
            made = _verified(obtain_image(goal, options, services), goal, options, services)
        made = replace(made, code_left_out=goal.code_left_out)
        if options.push and made.report.passed:
            return replace(made, published=publish(made.id, made.report, repository, services, hold=options.hold))
        return made


def _verified(image: Obtained, goal: Goal, options: MakeOptions, services: Services) -> Made:
    """Verify the image of an environment, repair it if that is needed and allowed, and tag the result."""
    report = verify(image.id, goal, options, services)
    repairs: tuple[Repair, ...] = ()
    if report.fatal_faults and image.source != "pulled" and not options.pull_only:
        from envbuild.pipeline.make.repair import repair

        image, report, repairs = repair(image, report, goal, options=options, services=services)
    return replace(_named(image, report, goal, options, services), repairs=repairs)


def _make_with_payload(goal: Goal, options: MakeOptions, services: Services) -> Made:
    """Lay the project on the image of its environment, which `run` and the next edit find again."""
    from envbuild.pipeline.make.payload import environment_below, existing_image, with_layer

    def finished(image: Obtained, report: Report) -> Made:
        return replace(_named(image, report, goal, options, services), packed=goal.packed)

    def laid_on(environment: str) -> tuple[Obtained, Report]:
        image = with_layer(environment, goal, services)
        return Obtained(image, "built", below.warnings), verify(image, goal, options, services)

    plain_goal = replace(goal, application=None, packed=None)
    plain = replace(options, tag=None, exact=True, reverify=options.repair)
    if existing := existing_image(goal, options, services):
        report = verify(existing.id, goal, options, services)
        is_usable = goal.lock and report.level != "failed"
        if is_usable and (extracted := environment_below(existing.id, goal, options, services)):
            _keep(extracted, report, plain_goal, plain, services)
        return finished(existing, report)

    below = obtain_image(plain_goal, plain, services)
    image, report = laid_on(below.id)
    if report.level != "failed":  # its checks include all those of the environment
        _keep(below.id, report, plain_goal, plain, services)
        return finished(image, report)

    environment = _verified(below, plain_goal, plain, services)
    if environment.id == below.id and environment.report.level != "failed":
        return finished(image, report)
    usage.remove(services.engine, image.id)
    if environment.report.level == "failed":
        return environment
    return replace(finished(*laid_on(environment.id)), repairs=environment.repairs)


def _keep(image: str, report: Report, goal: Goal, options: MakeOptions, services: Services) -> str:
    """Record the image's use and what its local packages were built from, then tag it and return its name."""
    uses.record(services.cache, image)
    if goal.code and not goal.packed and report.level != "failed":
        from envbuild.image.build.image_lock import file_in
        from envbuild.pipeline.editable import remember_builds

        remember_builds(goal, services.cache, partial(file_in, services.engine, image, most=_LARGEST_BUILD_RECORD))
    return tag_image(image, report, goal, options, services)


def _named(image: Obtained, report: Report, goal: Goal, options: MakeOptions, services: Services) -> Made:
    engine = services.engine
    return Made(
        image=_keep(image.id, report, goal, options, services),
        id=image.id,
        source=image.source,
        environment=environment_of(image.id, goal, services),
        size=images.size(engine, image.id),
        report=report,
        program=program_of(engine),
        warnings=image.warnings,
        has_files=images.labels_of(images.inspect(engine, image.id)).get(labels.CARRIES) == "files",
    )


def environment_of(image: str, goal: Goal, services: Services) -> Environment:
    """Return what an image holds: the goal's environment, unless the image was pulled as a substitute for it."""
    found = labels.environment_in(images.labels_of(images.inspect(services.engine, image)))
    return found if found and found.name != goal.environment.name else goal.environment
