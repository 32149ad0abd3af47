"""`envbuild render`: a goal as a directory that a plain `docker build` builds."""

from pathlib import Path

from envbuild.image.build.context import write_context
from envbuild.model import labels
from envbuild.pipeline.code import with_code
from envbuild.pipeline.goal import Goal
from envbuild.pipeline.locking import obtain_lock, offering_alternatives
from envbuild.pipeline.packing import with_application
from envbuild.services import Services


def render_goal(goal: Goal, directory: Path, services: Services) -> str:
    """Write the directory, and return the usual tag of its image."""
    lock = obtain_lock(goal, services)
    with services.cache.in_use(), offering_alternatives(goal):
        cache, reporter = services.cache, services.reporter
        goal = with_application(goal, cache, reporter) if goal.application else with_code(goal, cache, reporter)
        write_context(
            lock,
            directory,
            cache=cache,
            sources=services.sources,
            reporter=reporter,
            code=goal.code,
            packed=goal.packed,
        )
    return labels.tag_of(labels.labels_for(lock) | (labels.application_labels(goal.packed) if goal.packed else {}))
