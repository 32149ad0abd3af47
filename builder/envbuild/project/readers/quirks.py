"""The ways in which real dependency files mislead about particular frameworks. Most frameworks have none."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from envbuild.matrix.versions import Span
from envbuild.project.readers import devices
from envbuild.project.readers.findings import Dependency
from envbuild.project.readers.known import known

FrameworkEntries = Sequence[tuple[str, Dependency]]
"""The entries that ask for frameworks, each with the matrix's name for its package."""


def frameworks_by_binary(others: Iterable[Dependency], required: Collection[str]) -> Iterator[Dependency]:
    """Yield an entry for JAX where a file lists only jaxlib, whose version is then JAX's too."""
    if "jax" not in required:
        yield from (replace(entry, name="jax") for entry in others if entry.name == "jaxlib" and not entry.constraint)


def why_unused(
    package: str, frameworks: FrameworkEntries, others: Iterable[Dependency], implied: Iterable[str | None]
) -> str | None:
    """Say why a listed framework was never used. `implied` are the frameworks that the other packages need.

    Early Keras installed Theano whatever it ran on, so freezes list one that never had the GPU.
    """
    if package != "theano" or not any(name == "keras" for name, _ in frameworks):
        return None
    tensorflow = [entry for name, entry in frameworks if name == "tensorflow"]
    tensorflow_has_gpu = any(hint.gpu for hint in devices.hints(tensorflow, [], {}))
    theano_is_used = "theano" in implied or any(entry.name == "pygpu" for entry in others)
    if tensorflow_has_gpu and not theano_is_used:
        return "Keras runs on TensorFlow here; the spec `theano` keeps this too"
    return None


def pinned_by_wheel(frameworks: FrameworkEntries, specs: Mapping[str, str]) -> set[str]:
    """Return the packages whose conda pins were solved for conda's build of TensorFlow, and not for the wheel."""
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
