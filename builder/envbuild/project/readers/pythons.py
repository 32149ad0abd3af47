"""Works out which Python versions a dependency file allows, and which of them it was probably written for."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.specifiers import SpecifierSet

from envbuild.errors import BadInput
from envbuild.matrix.versions import Span
from envbuild.model.platform import Platform
from envbuild.project.readers.findings import Dependency
from envbuild.project.readers.known import known

EVERY_PYTHON = ["2.7", *(f"3.{minor}" for minor in range(40))]


def applies(entry: Dependency, python: str, platform: Platform) -> bool:
    """Return whether an entry's environment marker is true inside the image. The host machine plays no part."""
    if not entry.marker:
        return True
    # `packaging` would take any missing value from the host.
    host_specific = {"platform_release": "6.1.0", "platform_version": "", "implementation_version": f"{python}.99"}
    try:
        return Marker(entry.marker).evaluate(platform.markers(python) | host_specific)
    except (UndefinedComparison, UndefinedEnvironmentName):
        raise BadInput.at(
            entry.location, "the environment marker compares values that cannot be compared. Fix or remove it."
        ) from None


def allowed(entries: Iterable[Dependency], pythons: Sequence[str], platform: Platform) -> list[str]:
    """Return the Python versions that the entries allow.

    A pin such as 3.10.4 allows 3.10, because an image always gets the newest patch release.
    """
    pins = [(entry, SpecifierSet(entry.versions)) for entry in entries if entry.name == "python"]

    def admits(entry: Dependency, versions: SpecifierSet, python: str) -> bool:
        patches = [f"{python}.0", f"{python}.99", *re.findall(rf"{re.escape(python)}\.\d+", entry.versions)]
        return not applies(entry, python, platform) or any(patch in versions for patch in patches)

    return [python for python in pythons if all(admits(entry, versions, python) for entry, versions in pins)]


def without_wheels(entries: Iterable[Dependency], python: str, platform: Platform) -> list[Dependency]:
    """Return the pins of well-known compiled packages that have no wheel for `python`."""
    wheels = known()["wheels"]
    return [
        entry
        for entry in entries
        if python in wheels.get(entry.name, ())
        and applies(entry, python, platform)
        and SpecifierSet(f"{entry.versions},{_range(Span(wheels[entry.name][python]))}").is_unsatisfiable()
    ]


def is_year_old(python: str, on_date: date) -> bool:
    """Return whether a Python version was a year old on a date. Compiled packages need that long to publish wheels."""
    released = known()["pythons"].get(python)
    return bool(released) and date.fromisoformat(released) + timedelta(days=365) <= on_date


def _range(span: Span) -> str:
    return f">={span.low}" + (f",<={span.high}.999" if span.high else "")
