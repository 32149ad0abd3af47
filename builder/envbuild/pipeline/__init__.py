"""A request or a project, with its plan and its lock.

goal = load(request, services)  # reads files and plans; writes nothing
goal = sync(goal, services)     # writes a project's lock, if it is not current
"""

from envbuild.pipeline.goal import Goal
from envbuild.pipeline.loading import load, warn_of_misfit
from envbuild.pipeline.locking import lock_goal, obtain_lock, sync

__all__ = ["Goal", "load", "lock_goal", "obtain_lock", "sync", "warn_of_misfit"]
