"""Which Pythons a file allows, and which of those it was most likely written for."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.specifiers import SpecifierSet

from envbuild.errors import BadInput
from envbuild.matrix.versions import Span
from envbuild.model.platform import LINUX_AMD64
from envbuild.project.readers.findings import Dependency
from envbuild.project.readers.known import known

EVERY_PYTHON = ["2.7", *(f"3.{minor}" for minor in range(40))]


def applies(entry: Dependency, python: str) -> bool:
    """Whether its marker holds in the image, whatever this machine is."""
    if not entry.marker:
        return True
    # Whatever is left out, `packaging` takes from this machine.
    host_specific = {"platform_release": "6.1.0", "platform_version": "", "implementation_version": f"{python}.99"}
    try:
        return Marker(entry.marker).evaluate(LINUX_AMD64.markers(python) | host_specific)
    except (UndefinedComparison, UndefinedEnvironmentName):
        raise BadInput.at(
            entry.location, "its marker compares things that cannot be compared. Fix or remove it."
        ) from None


def allowed(entries: Iterable[Dependency], pythons: Sequence[str]) -> list[str]:
    """Return the Pythons that the entries allow. A pin of one patch allows its minor: an image gets the newest."""
    pins = [(entry, SpecifierSet(entry.versions)) for entry in entries if entry.name == "python"]

    def admits(entry: Dependency, versions: SpecifierSet, python: str) -> bool:
        patches = [f"{python}.0", f"{python}.99", *re.findall(rf"{re.escape(python)}\.\d+", entry.versions)]
        return not applies(entry, python) or any(patch in versions for patch in patches)

    return [python for python in pythons if all(admits(entry, versions, python) for entry, versions in pins)]


def without_wheels(entries: Iterable[Dependency], python: str) -> list[Dependency]:
    """The pins of well-known compiled packages that would have to be built from source on `python`."""
    wheels = known()["wheels"]
    return [
        entry
        for entry in entries
        if python in wheels.get(entry.name, ())
        and applies(entry, python)
        and SpecifierSet(f"{entry.versions},{_range(Span(wheels[entry.name][python]))}").is_unsatisfiable()
    ]


def is_settled(python: str, day: date) -> bool:
    """Whether a Python was a year old on that day. Compiled packages take that long to bring out wheels for it."""
    released = known()["pythons"].get(python)
    return bool(released) and date.fromisoformat(released) + timedelta(days=365) <= day


def _range(span: Span) -> str:
    return f">={span.low}" + (f",<={span.high}.999" if span.high else "")
