"""The local tag of a goal's image, which no other project's image takes."""

from envbuild.model import lockfile
from envbuild.pipeline.goal import Goal


def own_tag(goal: Goal, lock_digest: str | None = None) -> str:
    """Return the environment's name, followed by a hash if different images can have that name.

    The hash covers the lock or, with no lock, the GPUs that added packages may be compiled for. With local packages it
    also covers the project's directory. It does not cover the code, so exported files stay valid after an edit.
    After a repair, `lock_digest` is that of the repaired lock.
    """
    parts = []
    if goal.lock:
        parts.append(lock_digest or lockfile.digest(goal.lock))
    elif goal.plan and (goal.plan.lock_spec.user_packages.packages or goal.local_directories):
        parts += goal.plan.lock_spec.architectures
    if goal.local_directories:
        parts.append(ascii(str(goal.root.resolve())))
    name = goal.environment.name
    if not parts:
        return name
    digest = parts[0] if goal.lock and len(parts) == 1 else lockfile.sha256(" ".join(parts).encode())
    return f"{name}-{digest[:12]}"
