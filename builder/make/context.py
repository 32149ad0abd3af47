"""`envbuild render`: a goal as a folder that a plain `docker build` builds."""

from pathlib import Path

from builder.build.context import write_context
from builder.model import labels
from builder.project.code import with_code
from builder.project.goal import Goal
from builder.project.locking import obtain_lock, offering_alternatives
from builder.project.packing import with_payload
from builder.services import Services


def render_goal(goal: Goal, folder: Path, services: Services) -> str:
    """Write the folder, and return the usual tag of its image."""
    lock = obtain_lock(goal, services)
    with services.store.in_use(), offering_alternatives(goal):
        store, reporter = services.store, services.reporter
        goal = with_payload(goal, store, reporter) if goal.payload else with_code(goal, store, reporter)
        write_context(
            lock, folder, store=store, sources=services.sources, reporter=reporter, code=goal.code, packed=goal.packed
        )
    return labels.tag_of(labels.labels_for(lock) | (labels.payload_labels(goal.packed) if goal.packed else {}))
