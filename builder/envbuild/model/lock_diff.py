"""Comparing two locks."""

from collections.abc import Iterator
from typing import NamedTuple

from envbuild.model.environment import Environment
from envbuild.model.lock import BUILD_LAYERS, Lock, LockedFile


class Change(NamedTuple):
    """One difference between two locks."""

    name: str
    kind: str
    """debian, conda-forge, python, image or environment."""
    old: str | None
    new: str | None
    """The new version, as `old` is the old version. If only the file changed, both include the start of their hashes.
    """
    build_tool: bool = False
    """Whether the package is only used to build the image, and is not part of the finished image."""


def changes(old: Lock, new: Lock) -> list[Change]:
    """List the packages that differ: those of the image, and then the build tools."""
    base, new_base = (lock.base.digest if lock.base else None for lock in (old, new))
    found = [Change("base", "image", base, new_base)] if base != new_base else []
    return [*found, *_package_changes(old, new, build_tools=False), *_package_changes(old, new, build_tools=True)]


def _package_changes(old: Lock, new: Lock, *, build_tools: bool) -> Iterator[Change]:
    """Yield the changed packages, Python packages first. Moving to another layer does not count as a change."""
    before, after = _files(old, build_tools=build_tools), _files(new, build_tools=build_tools)
    for kind, name in sorted(before.keys() | after.keys(), key=lambda key: (key[0] != "python", key)):
        was, now = before.get((kind, name)), after.get((kind, name))
        if not (was and now and was.version == now.version):
            yield Change(name, kind, was.version if was else None, now.version if now else None, build_tools)
        elif was.sha256 != now.sha256:
            old_file, new_file = (f"{file.version} ({file.sha256[:8]})" for file in (was, now))
            yield Change(name, kind, old_file, new_file, build_tools)


def environment_changes(old: Lock, new: Lock) -> list[Change]:
    """List the differences in the frameworks, Python, CUDA, supported GPUs, variables and source builds."""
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
        found[f"build of {build.name}"] = " ".join([f"from {build.directory or 'source'}", *variables])
    return found


def _files(lock: Lock, *, build_tools: bool) -> dict[tuple[str, str], LockedFile]:
    """Return a lock's files by kind and name. If two layers have the same package, the upper layer wins."""
    layers = (files for layer, files in lock.layers.items() if (layer in BUILD_LAYERS) == build_tools)
    return {(_kind(file), file.name): file for files in layers for file in files}


def _kind(file: LockedFile) -> str:
    return "python" if file.from_python_index or file.url else file.source.removesuffix("-security")
