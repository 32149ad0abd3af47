"""`envbuild push`: publishing an image that is already here."""

from contextlib import suppress
from typing import Any

import docker

from builder.engine import images
from builder.engine.client import program_of
from builder.errors import BadInput
from builder.make.image import Made
from builder.make.options import MakeOptions
from builder.make.verification import verify
from builder.model import labels
from builder.publish.push import open_for_writing, publish
from builder.services import Services
from builder.store import reports


def push_image(given: str, options: MakeOptions, services: Services) -> Made:
    """Verify an image if need be, and publish it. It goes by its id, so a tag that moves cannot slip another in."""
    engine = services.engine
    name, about = _find(engine, given)
    image, found = str(about["Id"]), images.labels_of(about)
    if not (environment := labels.environment_in(found)):
        raise BadInput(f"envbuild did not make {name}, so it cannot vouch for it. Use `docker push`.")
    if not images.was_given(engine, image, found[labels.LOCK]):
        raise BadInput(
            f"{name} was changed after envbuild made it, so its lock does not describe it. Use `docker push`, or make "
            "the changes with --with and --apt."
        )
    if not images.tags_of(about):  # it would go with the tag that pushing gives it for a moment
        raise BadInput(f"{name} has no tag. Give it one with `docker tag`.")
    if found.get(labels.CARRIES):  # the checks below have no project, so they would not try its imports again
        for check in reports.recall(services.store, image, services.machine).failures:
            if check.name.endswith(".code"):
                raise BadInput(f"{name} lacks what its own code imports. {check.detail}")

    repository = open_for_writing(options.registry)
    report = verify(image, None, options, services)
    published = publish(image, report, repository, services, hold=options.hold) if report.passed else None
    return Made(
        image=name,
        id=image,
        source="local",
        environment=environment,
        size=images.size(engine, image),
        report=report,
        program=program_of(engine),
        has_files=found.get(labels.CARRIES) == "files",
        published=published,
    )


def _find(engine: docker.APIClient, given: str) -> tuple[str, dict[str, Any]]:
    """Inspect an image, which may be given by its tag alone, as `list` and `ci plan` show it."""
    with suppress(BadInput):
        return f"envbuild:{given}", images.inspect(engine, f"envbuild:{given}")
    return given, images.inspect(engine, given)
