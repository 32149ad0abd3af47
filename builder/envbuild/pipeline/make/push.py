"""`envbuild push`: publishing an image that is already here."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import docker

from envbuild.errors import BadInput
from envbuild.model import labels
from envbuild.model.options import Options
from envbuild.pipeline import Goal, load
from envbuild.pipeline.make.image import Made
from envbuild.pipeline.make.options import MakeOptions
from envbuild.pipeline.make.tagging import FAILED_REPOSITORY, RUN_REPOSITORY
from envbuild.pipeline.make.verification import verify
from envbuild.pipeline.publish.push import open_for_writing, publish
from envbuild.pipeline.surveying import has_cached_detection
from envbuild.project.readers.project_file import find_project
from envbuild.runtime.engine import images
from envbuild.runtime.engine.client import program_of
from envbuild.services import Services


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
    if all(tag.rpartition(":")[0].endswith(RUN_REPOSITORY) for tag in images.tags_of(about)):
        raise BadInput(
            f"`run` built {name} for this machine, so its local packages may be old and were not checked for "
            "credentials. Run `envbuild make --push` in the project."
        )
    if found.get(labels.CODE) and found.get(labels.BUILDER) != labels.CURRENT_BUILDER:
        raise BadInput(
            f"An earlier envbuild built {name}, so it may hold old or deleted files of the project, or credentials. "
            "Run `envbuild make --push` in the project."
        )

    repository = open_for_writing(options.registry)
    report = verify(image, _goal_here(found, services), options, services)
    if report.passed and any(tag.rpartition(":")[0].endswith(FAILED_REPOSITORY) for tag in images.tags_of(about)):
        raise BadInput(
            f"{name} failed a check of the request or project that it was last made for, which the image does not "
            "record. Run that `envbuild make` again, and push the image once it has passed."
        )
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


def _goal_here(found: Mapping[str, str], services: Services) -> Goal | None:
    """Return the current directory's goal if the image was made for it, so that its GPU and imports are checked too."""
    if not (find_project(Path()) or has_cached_detection(services)):
        return None
    goal = load(Options(), services, may_survey=True, ships=False)
    label, value = goal.label
    if found[label] != value:
        return None
    # An image with a payload records the imports of the code that it was made from.
    return replace(goal, application=None, directory=None if found.get(labels.CARRIES) else goal.directory)


def _find(engine: docker.APIClient, given: str) -> tuple[str, dict[str, Any]]:
    """Inspect an image, which may be given by its tag alone, as `list` and `ci plan` show it."""
    with suppress(BadInput):
        return f"envbuild:{given}", images.inspect(engine, f"envbuild:{given}")
    return given, images.inspect(engine, given)
