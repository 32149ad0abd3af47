"""Which of the secondary frameworks that some files list are planned as frameworks.

Many projects list ONNX Runtime or MXNet for a side task, and must not be refused because it cannot share their CUDA.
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
    """Return those to plan. `named` are the request's own frameworks, and `has_other` says that there is any."""
    listed = secondary_in(entries, matrix)
    planned = {name for name in named if name in matrix.frameworks and matrix.frameworks[name].secondary}
    if not has_other:
        planned.update(list(listed)[:1])
        # The first one's CUDA need not suit another's GPU build.
        planned.update(name for name, lines in listed.items() if any(hint.gpu for hint in devices.hints(lines, [], {})))
    planned.update([backend for name in planned for backend in matrix.frameworks[name].backends])
    # With no build for the CPU, the bare name is only source, and says nothing of which CUDA it is for.
    bare = (name for name, lines in listed.items() if any(entry.name == name for entry in lines))
    return planned.union(name for name in bare if matrix.frameworks[name].needs_gpu)
