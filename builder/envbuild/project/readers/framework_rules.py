"""Special cases for particular frameworks in dependency files.

Many projects list a secondary framework, such as ONNX Runtime or MXNet, for a side task. It is then treated as an
ordinary package, so that the project does not fail when it cannot use the main framework's CUDA version. The other
rules correct the ways in which real files are misleading about JAX, Theano and TensorFlow.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from envbuild.matrix import Matrix
from envbuild.matrix.versions import Span
from envbuild.project.readers import devices
from envbuild.project.readers.findings import Dependency
from envbuild.project.readers.known import known, package_of

FrameworkEntries = Sequence[tuple[str, Dependency]]
"""The entries that require frameworks, each paired with the package's name in the matrix."""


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


def jax_from_jaxlib(others: Iterable[Dependency], required: Collection[str]) -> Iterator[Dependency]:
    """Yield an entry for jax, with the same version, if the files list jaxlib and not jax."""
    if "jax" not in required:
        yield from (replace(entry, name="jax") for entry in others if entry.name == "jaxlib" and not entry.constraint)


def why_unused(
    package: str, frameworks: FrameworkEntries, others: Iterable[Dependency], implied: Iterable[str | None]
) -> str | None:
    """Return a reason to leave out a framework that is listed but was probably never used, or else None.

    Early Keras always installed Theano, so `pip freeze` lists it even in projects that trained on TensorFlow. `implied`
    are the frameworks that the other packages need.
    """
    if package != "theano" or not any(name == "keras" for name, _ in frameworks):
        return None
    tensorflow = [entry for name, entry in frameworks if name == "tensorflow"]
    tensorflow_has_gpu = any(hint.gpu for hint in devices.hints(tensorflow, [], {}))
    theano_is_used = "theano" in implied or any(entry.name == "pygpu" for entry in others)
    if tensorflow_has_gpu and not theano_is_used:
        return "Keras runs on TensorFlow here; to install Theano too, name `theano` as a framework"
    return None


def pinned_by_wheel(frameworks: FrameworkEntries, specs: Mapping[str, str]) -> set[str]:
    """Return the packages whose conda pins must be dropped, because TensorFlow's PyPI wheel pins other versions."""
    tensorflow = [entry for name, entry in frameworks if name == "tensorflow"]
    if not any(entry.conda for entry in tensorflow):
        return set()
    versions = " ".join([specs.get("tensorflow", ""), *(entry.versions for entry in tensorflow)])
    minors = re.findall(r"==(\d+\.\d+)", versions)
    pinned: set[str] = set()
    for span, names in known()["conda"]["pinned_by_tensorflow"].items():
        if any(minor in Span(span) for minor in minors):
            pinned.update(names.split())
    return pinned
