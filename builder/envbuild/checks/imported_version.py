"""Whether the framework that Python imports is the release that the lock names."""

from packaging.utils import canonicalize_name

from envbuild.checks.inventory import Inventory, same_version
from envbuild.checks.target import SCRIPTS, Target
from envbuild.frameworks import profile


def why_not_as_locked(target: Target, inventory: Inventory, framework: str, imported: str | None) -> str | None:
    """Return a failed check's detail if a framework of the lock has reported another version as it was imported."""
    lock, known = inventory.lock, profile(framework)
    planned = next((one for one in lock.environment.frameworks if one.name == framework), None) if lock else None
    if not (lock and planned and imported and known.module):
        return None
    # The file's version has the local part, such as +cu118, that tells one build of a release from another.
    files = {str(canonicalize_name(file.name)): file.version for file in lock.layers.get("framework", ())}
    locked = {name: files[name] for name in known.distributions if name in files}
    if any(same_version(imported, version) for version in locked.values() or [planned.version]):
        return None

    # Some releases report themselves differently, as paddlepaddle-gpu 2.4.2.post117 does. Their files tell.
    outcome = target.run_script(SCRIPTS / "provenance.py", {"module": known.module, "distributions": [*locked]})
    if outcome.facts.get("is_intact"):
        return None
    others = [name for name in (*known.distributions, *known.other_builds) if name in inventory.distributions]
    suspects = " or ".join(name for name in others if name not in locked) or "another package, or a file on PYTHONPATH,"
    version = next(iter(locked.values()), planned.version)
    return (
        f"`import {known.module}` gives version {imported}, and the lock has {version}. "
        f"Probably {suspects} replaces its files. Leave that out"
    )
