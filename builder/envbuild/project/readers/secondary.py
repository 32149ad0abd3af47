"""Decides which secondary frameworks in the dependency files are resolved as frameworks, not as ordinary packages.

Many projects list ONNX Runtime or MXNet for a side task. They should not fail just because that package cannot use the
same CUDA version as their main framework.
"""

from collections.abc import Collection, Iterable

from envbuild.matrix import Matrix
from envbuild.project.readers import devices
from envbuild.project.readers.findings import Dependency
from envbuild.project.readers.known import package_of


def secondary_in(entries: Iterable[Dependency], matrix: Matrix) -> dict[str, list[Dependency]]:
    """Return the lines that require each secondary framework, in the matrix's order."""
    names = [name for name, framework in matrix.frameworks.items() if framework.secondary and not framework.toolkit]
    found: dict[str, list[Dependency]] = {name: [] for name in names}
    for entry in entries:
        if not entry.constraint and not entry.url and (name := package_of(entry, matrix, names)) in found:
            found[name].append(entry)
    return {name: lines for name, lines in found.items() if lines}


def to_plan(entries: Iterable[Dependency], matrix: Matrix, named: Collection[str], *, has_other: bool) -> set[str]:
    """Return the secondary frameworks to resolve as frameworks.

    `named` are the frameworks that the options name. `has_other` is true if the options or files have a main framework.
    """
    listed = secondary_in(entries, matrix)
    planned = {name for name in named if name in matrix.frameworks and matrix.frameworks[name].secondary}
    if not has_other:
        planned.update(list(listed)[:1])
        # A GPU build must be resolved too, since it may not support the first framework's CUDA version.
        planned.update(name for name, lines in listed.items() if any(hint.gpu for hint in devices.hints(lines, [], {})))
    planned.update([backend for name in planned for backend in matrix.frameworks[name].backends])
    # A GPU-only framework has only source under its plain name, so envbuild must choose a build for the CUDA version.
    bare = (name for name, lines in listed.items() if any(entry.name == name for entry in lines))
    return planned.union(name for name in bare if matrix.frameworks[name].needs_gpu)
