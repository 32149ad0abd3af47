"""Looks up facts about well-known packages in packages.yaml."""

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

UNKNOWN_ON_PYPI = (
    "this conda package is a Python package, but its name on PyPI is not known; add PyPI's package with --with"
)


@cache
def known() -> dict[str, Any]:
    """Return the contents of packages.yaml."""
    return dict(load_table(Path(__file__).with_name("packages.yaml")))


@cache
def by_package(table: str) -> dict[str, str]:
    """Invert a table of packages.yaml that lists packages by framework, to map each package to its framework."""
    return {name: framework for framework, names in known()[table].items() for name in names.split()}


def package_of(entry: Dependency, matrix: Matrix, planned: Collection[str] = ()) -> str:
    """Return the framework's name if the entry is one of a framework's packages, and otherwise the entry's name.

    The packages of a secondary framework keep their own names, unless that framework is in `planned`.
    """
    # A URL with no package name is identified by its repository's name.
    repository = re.search(r"/([\w-]+?)(?:\.git)?(?:@[^@]*|/archive/.*)?$", (entry.url or "").lower())
    name = entry.name or (repository[1] if repository else "")
    for framework, facts in matrix.frameworks.items():
        if facts.secondary and framework not in planned:
            continue
        if name in facts.names and name != facts.short:  # in a file, `tf` means ROS's package
            return framework
    return by_package("frameworks").get(name, name)


def debian_name(name: str) -> str | None:
    """Return Debian 12's name for a package that a script installs, or None if training jobs do not need it."""
    table = known()["scripts"]
    if any(fnmatch(name, pattern) for pattern in table["not_for_jobs"].split()):
        return None
    return str(table["renamed"].get(name, name))


@dataclass(frozen=True)
class _ExclusionRule:
    reason: str
    names: frozenset[str]
    patterns: re.Pattern[str]
    is_native: bool


@cache
def _exclusion_rules(kind: str) -> list[_ExclusionRule]:
    rules = []
    for row in known()["left_out"]:
        names = f"{row.get('any', '')} {row.get(kind, '')}".split()
        patterns = "|".join(translate(name) for name in names if "*" in name) or "(?!)"
        rules.append(_ExclusionRule(row["reason"], frozenset(names), re.compile(patterns), "native" in row))
    return rules


def why_left_out(entry: Dependency) -> str | None:
    """Return the reason why an entry is not installed, or None if it can be installed from PyPI."""
    conda = known()["conda"]
    if entry.conda and any(entry.name in conda[key] for key in ("renamed", "renumbered")):
        return None
    if entry.conda and entry.name in conda["python"].split():
        return None
    if not entry.url and entry.name in known()["unpublished"].split():
        return "PyPI lacks this package, or has an unrelated project of that name; add its git URL with --with"
    kind = "conda" if entry.conda else "pip"
    for rule in _exclusion_rules(kind):
        if entry.name in rule.names:
            return rule.reason
        if rule.patterns.match(entry.name):
            is_python = entry.conda and rule.is_native and re.search(r"py(\d|h[0-9a-f]{7}|_\d)", entry.variant)
            return UNKNOWN_ON_PYPI if is_python else rule.reason
    # In an exported environment, the build string shows which packages are not for Python. PyPI's `jpeg`, for example,
    # is unrelated to conda's.
    if entry.conda and re.fullmatch(r"[a-z\d_.]+", entry.variant) and "py" not in entry.variant:
        return "the conda build string shows that this is not a Python package"
    return None
