"""What differs between two locks."""

from typing import NamedTuple

from builder.model.environment import Environment
from builder.model.lock import Lock, LockedFile


class Change(NamedTuple):
    name: str
    kind: str
    """debian, conda-forge, python, image or environment."""
    old: str | None
    new: str | None
    """Versions; where they are equal, each with the start of its file's hash."""


def changes(old: Lock, new: Lock) -> list[Change]:
    """List the packages that differ, Python's first. One that only moves to another layer has not changed."""
    before, after = _files(old), _files(new)
    found = []
    base, new_base = (lock.base.digest if lock.base else None for lock in (old, new))
    if base != new_base:
        found.append(Change("base", "image", base, new_base))
    for kind, name in sorted(before.keys() | after.keys(), key=lambda key: (key[0] != "python", key)):
        one, other = before.get((kind, name)), after.get((kind, name))
        if one and other and one.version == other.version:
            if one.sha256 != other.sha256:
                found.append(Change(name, kind, *(f"{file.version} ({file.sha256[:8]})" for file in (one, other))))
        else:
            found.append(Change(name, kind, one.version if one else None, other.version if other else None))
    return found


def environment_changes(old: Lock, new: Lock) -> list[Change]:
    before, after = _settings(old.environment) | _builds(old), _settings(new.environment) | _builds(new)
    found = (Change(name, "environment", before.get(name), after.get(name)) for name in before | after)
    return [change for change in found if change.old != change.new]


def _settings(environment: Environment) -> dict[str, str]:
    settings = {framework.name: framework.version for framework in environment.frameworks}
    settings["Python"] = environment.python
    if gpu := environment.gpu:
        settings |= {"CUDA": gpu.cuda, "cuDNN": gpu.cudnn, "driver": gpu.driver, "cards": " ".join(gpu.native)}
        if gpu.jit:
            settings["cards by PTX"] = " ".join(gpu.jit)
    return settings | environment.variables


def _builds(lock: Lock) -> dict[str, str]:
    found = {}
    for build in lock.builds:
        variables = [f"{name}={value}" for name, value in build.variables.items()]
        found[f"build of {build.name}"] = " ".join([f"from {build.folder or 'source'}", *variables])
    return found


def _files(lock: Lock) -> dict[tuple[str, str], LockedFile]:
    """Return a lock's files by kind and name. Of two versions, the one in the upper layer counts."""
    return {(_kind(file), file.name): file for file in lock.files}


def _kind(file: LockedFile) -> str:
    return "python" if file.from_python_index or file.url else file.source.removesuffix("-security")
