"""The names that an image gets in the engine."""

from collections.abc import Mapping

from envbuild.model import labels
from envbuild.model.report import Report
from envbuild.pipeline import Goal
from envbuild.pipeline.make.options import MakeOptions
from envbuild.pipeline.tags import own_tag
from envbuild.runtime.engine import images
from envbuild.services import Services

FAILED_REPOSITORY = "envbuild-failed"
RUN_REPOSITORY = "envbuild-run"
"""Holds the images that `run` built from local packages. Their files were not checked for credentials."""


def tag_image(image: str, report: Report, goal: Goal, options: MakeOptions, services: Services) -> str:
    """Tag an image, and return the most specific of its names.

    An image that failed is kept under another name, so that it can be inspected, and need not be built again if the
    fault was this machine's.
    """
    engine = services.engine
    found = images.labels_of(images.inspect(engine, image))
    failed_name = f"{FAILED_REPOSITORY}:{labels.tag_of(found)}"
    names = [failed_name] if report.level == "failed" else _names(found, goal, options)
    for name in names:
        images.tag(engine, image, name)
    if report.passed:
        images.untag(engine, failed_name)
    return names[0]


def _names(found: Mapping[str, str], goal: Goal, options: MakeOptions) -> list[str]:
    latest = labels.tag_of(found)
    if options.tag:
        return [options.tag]
    if latest != goal.environment.name:  # it carries a project, or was pulled as a substitute
        return [f"envbuild:{latest}"]
    own = own_tag(goal, found[labels.LOCK])
    if options.live_code and goal.code:
        return [f"{RUN_REPOSITORY}:{own}"]
    is_particular = goal.lock or goal.code or found.get(labels.ARCHITECTURES)
    return [f"envbuild:{tag}" for tag in dict.fromkeys([own, latest] if is_particular else [latest, own])]
