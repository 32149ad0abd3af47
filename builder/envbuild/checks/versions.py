"""Checks that the installed and imported versions are the ones in the lock."""

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from envbuild.checks.inventory import Inventory
from envbuild.checks.target import SCRIPTS, Target
from envbuild.frameworks import profile
from envbuild.model.report import Check


def check_versions(inventory: Inventory) -> Check:
    """Check that Python and every Python package have the versions that the lock records."""
    lock = inventory.lock
    if not lock:
        return Check("versions", "skipped", "there is no envbuild lock to compare the installed versions with")
    locked = {
        canonicalize_name(file.name): file.version
        for layer in ("cuda", "cudnn", "framework", "packages")  # a later layer's version replaces an earlier one's
        for file in lock.layers.get(layer, ())
        if (file.from_python_index or layer == "packages") and not file.take
    }
    differences = []
    if not inventory.python.startswith(f"{lock.environment.python}."):
        differences.append(f"Python is {inventory.python}, not {lock.environment.python}")
    for name, version in locked.items():
        installed = inventory.distributions.get(name, [])
        if others := [found for found in installed if not _is_same_version(found, version)]:
            differences.append(f"{name} is {others[0]}, not {version}")
        elif not installed:
            differences.append(f"{name} {version} is not installed")
    if differences:
        return Check("versions", "failed", f"the environment differs from its lock: {'; '.join(differences)}")
    return Check("versions", "passed", f"Python {inventory.python} and {len(locked)} packages match the lock")


def imported_version_problem(target: Target, inventory: Inventory, framework: str, imported: str | None) -> str | None:
    """Return an error message if the version that a framework reports on import differs from the lock.

    This finds a framework whose files were overwritten or shadowed while its package metadata stayed the same.
    """
    lock, traits = inventory.lock, profile(framework)
    planned = next((found for found in lock.environment.frameworks if found.name == framework), None) if lock else None
    if not (lock and planned and imported and traits.module):
        return None
    # Only the locked file's version has the local part, such as +cu118, that distinguishes the builds of a release.
    files = {str(canonicalize_name(file.name)): file.version for file in lock.layers.get("framework", ())}
    locked = {name: files[name] for name in traits.distributions if name in files}
    if any(_is_same_version(imported, version) for version in locked.values() or [planned.version]):
        return None

    # Some releases, such as paddlepaddle-gpu 2.4.2.post117, report a different version. Their file hashes settle it.
    result = target.run_script(SCRIPTS / "provenance.py", {"module": traits.module, "distributions": [*locked]})
    if result.facts.get("is_intact"):
        return None
    installed = [name for name in (*traits.distributions, *traits.other_builds) if name in inventory.distributions]
    suspects = (
        " or ".join(name for name in installed if name not in locked) or "another package or a file on PYTHONPATH"
    )
    version = next(iter(locked.values()), planned.version)
    return (
        f"`import {traits.module}` gives version {imported}, but the lock has {version}. "
        f"The likely cause is that {suspects} replaces the framework's files. Remove it from the environment"
    )


def _is_same_version(installed: str, locked: str) -> bool:
    try:
        found, wanted = Version(installed), Version(locked)
    except InvalidVersion:
        return installed == locked
    # Some wheels have a local version, such as +cu117, in their file name or in their metadata but not in both.
    return found == wanted if found.local and wanted.local else Version(found.public) == Version(wanted.public)
