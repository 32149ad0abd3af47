"""Finds releases that have only a source archive. uv can choose such a release only if given its dependencies."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Final

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from envbuild.errors import NoWheelForPython
from envbuild.locking.pypi.indexes import PythonIndexes, find_sdist, upload_date
from envbuild.locking.pypi.problem import Problem
from envbuild.locking.sources.pages import IndexFile
from envbuild.model.lock_spec import SourceRelease
from envbuild.model.platform import Platform


@dataclass(eq=False, kw_only=True)
class WrongPython(NoWheelForPython):
    """A release has compiled wheels only for other Python versions, so it is unlikely to build on this version.

    The message states only the cause. The `conflicts` module adds advice.
    """

    package: Final[str]
    pythons: Final[Sequence[str]]
    """The Python versions that the release has wheels for, oldest first."""


def next_source_releases(
    without_wheels: Mapping[str, Sequence[SpecifierSet]], problem: Problem, indexes: PythonIndexes
) -> list[SourceRelease]:
    """Return the next source release to try for each package that uv rejected for having no wheel.

    Raises `WrongPython` only if none of the packages has a source release to try.
    """
    releases, errors = [], []
    for name, ranges in without_wheels.items():
        try:
            if release := _next_source_release(name, ranges, problem, indexes):
                releases.append(release)
        except WrongPython as error:
            errors.append(error)
    if errors and not releases:
        raise errors[0]
    return releases


def _next_source_release(
    name: str, ranges: Sequence[SpecifierSet], problem: Problem, indexes: PythonIndexes
) -> SourceRelease | None:
    """Return a package's newest source release that is in one of the ranges and is not yet part of the problem."""
    index = indexes.index_for(name, problem.routes)
    releases = indexes.releases(index, name)
    known = {Version(release.version) for release in problem.source_releases if canonicalize_name(release.name) == name}
    in_range = {version for specifier in ranges or [SpecifierSet()] for version in specifier.filter(releases)}
    cutoff = problem.cutoff_for(name)
    for version in sorted(set(SpecifierSet().filter(in_range)) - known, reverse=True):
        files = releases[version]
        sdist = find_sdist(files)
        if not sdist or sdist.is_yanked or indexes.best_wheel(files):
            continue
        uploaded = upload_date([sdist])
        if uploaded and cutoff and uploaded > cutoff:
            continue
        if pythons := _pythons_with_wheels(files, indexes.platform):
            cause = f"{name} {version} has wheels for Python {', '.join(pythons)} only"
            raise WrongPython(cause, package=name, pythons=pythons)
        return indexes.declared_release(indexes.locked(name, str(version), index, sdist))
    return None


def _pythons_with_wheels(files: Iterable[IndexFile], platform: Platform) -> list[str]:
    pattern = rf"-cp3(\d+)-.*linux.*{platform.machine}"
    minors = {int(minor) for file in files for minor in re.findall(pattern, file.filename)}
    return [f"3.{minor}" for minor in sorted(minors)]
