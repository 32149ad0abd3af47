"""packages.yaml, and the questions that it answers."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatch, translate
from functools import cache
from pathlib import Path
from typing import Any

from envbuild.matrix import Matrix
from envbuild.project.readers.findings import Dependency
from envbuild.util.yaml_files import load_table

UNKNOWN_ON_PYPI = "conda built it for Python, but its name on PyPI is not known; add PyPI's package with --with"


@cache
def known() -> dict[str, Any]:
    return dict(load_table(Path(__file__).with_name("packages.yaml")))


@cache
def by_package(table: str) -> dict[str, str]:
    """One of the tables that list packages under a framework, turned round."""
    return {name: framework for framework, names in known()[table].items() for name in names.split()}


def package_of(entry: Dependency, matrix: Matrix, planned: Collection[str] = ()) -> str:
    """Return an entry's name, or the framework's if it is one of that framework's many packages.

    The packages of a secondary framework keep their names unless it is among the `planned`.
    """
    # A bare address has only its repository to go by.
    repository = re.search(r"/([\w-]+?)(?:\.git)?(?:@[^@]*|/archive/.*)?$", (entry.url or "").lower())
    name = entry.name or (repository[1] if repository else "")
    for framework, facts in matrix.frameworks.items():
        if facts.secondary and framework not in planned:
            continue
        if name in facts.names and name != facts.short:  # in a file, `tf` is something else
            return framework
    return by_package("frameworks").get(name, name)


def debian_name(name: str) -> str | None:
    """Return Debian 12's name for a package that a script installs, or None if a job has no use for it."""
    table = known()["scripts"]
    if any(fnmatch(name, pattern) for pattern in table["not_for_jobs"].split()):
        return None
    return str(table["renamed"].get(name, name))


@dataclass(frozen=True)
class _Group:
    reason: str
    names: frozenset[str]
    patterns: re.Pattern[str]
    is_native: bool


@cache
def _groups(kind: str) -> list[_Group]:
    groups = []
    for row in known()["left_out"]:
        names = f"{row.get('any', '')} {row.get(kind, '')}".split()
        patterns = "|".join(translate(name) for name in names if "*" in name) or "(?!)"
        groups.append(_Group(row["reason"], frozenset(names), re.compile(patterns), "native" in row))
    return groups


def why_left_out(entry: Dependency) -> str | None:
    """Say why an entry is not installed, or return None for a package that PyPI can be asked for."""
    conda = known()["conda"]
    if entry.conda and any(entry.name in conda[key] for key in ("renamed", "renumbered")):
        return None
    if entry.conda and entry.name in conda["python"].split():
        return None
    if not entry.url and entry.name in known()["unpublished"].split():
        return "PyPI lacks it, or has another project of that name; add its git URL with --with"
    kind = "conda" if entry.conda else "pip"
    for group in _groups(kind):
        if entry.name in group.names:
            return group.reason
        if group.patterns.match(entry.name):
            is_python = entry.conda and group.is_native and re.search(r"py(\d|h[0-9a-f]{7}|_\d)", entry.variant)
            return UNKNOWN_ON_PYPI if is_python else group.reason
    # An export's build string tells the rest apart. To ask PyPI for `jpeg` would get a stranger's package.
    if entry.conda and re.fullmatch(r"[a-z\d_.]+", entry.variant) and "py" not in entry.variant:
        return "its build string shows that it is not a Python package"
    return None
