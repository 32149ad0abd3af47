"""`envbuild render`: a goal as a folder that a plain `docker build` builds."""

from pathlib import Path

from builder.build.context import write_context
from builder.project.code import with_code
from builder.project.goal import Goal
from builder.project.locking import obtain_lock, offering_alternatives
from builder.services import Services


def render_goal(goal: Goal, folder: Path, services: Services) -> None:
    lock = obtain_lock(goal, services)
    with services.store.in_use(), offering_alternatives(goal):
        store, code = services.store, with_code(goal, services.store).code
        write_context(lock, folder, store=store, sources=services.sources, reporter=services.reporter, code=code)
