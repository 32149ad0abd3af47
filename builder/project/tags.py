"""The local tag of a goal's image, which no other project's image takes."""

from builder.model import lockfile
from builder.project.goal import Goal


def own_tag(goal: Goal, lock_digest: str | None = None) -> str:
    """Return the environment's name, followed by a hash of whatever else tells this goal's image from others.

    That is its lock, or else the GPUs that its packages may be compiled for; and the directory of its local packages.
    The tag needs no engine, and an edit to the code does not change it, so exported files can name it.
    `lock_digest` replaces that of the goal's lock after a repair.
    """
    parts = []
    if goal.lock:
        parts.append(lock_digest or lockfile.digest(goal.lock))
    elif goal.plan and (goal.plan.recipe.extras.packages or goal.own_folders):
        parts += goal.plan.recipe.architectures
    if goal.own_folders:
        parts.append(ascii(str(goal.root.resolve())))
    name = goal.environment.name
    if not parts:
        return name
    digest = parts[0] if goal.lock and len(parts) == 1 else lockfile.sha256(" ".join(parts).encode())
    return f"{name}-{digest[:12]}"
