"""Corrects the ways in which real dependency files are misleading about JAX, Theano and TensorFlow."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from envbuild.matrix.versions import Span
from envbuild.project.readers import devices
from envbuild.project.readers.findings import Dependency
from envbuild.project.readers.known import known

FrameworkEntries = Sequence[tuple[str, Dependency]]
"""The entries that require frameworks, each paired with the package's name in the matrix."""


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
