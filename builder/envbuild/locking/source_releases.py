"""Releases that have no wheel. uv may choose one only once it is told what that release requires."""

import re
from collections.abc import Iterable, Mapping, Sequence

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from envbuild.errors import NoWheelForPython
from envbuild.locking.indexes import PythonIndexes, sdist_in, upload_day
from envbuild.locking.problem import Problem
from envbuild.locking.sources.pages import IndexFile
from envbuild.model.lock import LockedFile
from envbuild.model.lock_spec import SourceRelease
from envbuild.model.platform import LINUX_AMD64


class WrongPython(NoWheelForPython):
    """A release has compiled wheels for other Pythons, and so is not worth building. The message is the cause alone."""

    name: str = ""
    pythons: Sequence[str] = ()


def read_source_release(sdist: LockedFile, indexes: PythonIndexes) -> SourceRelease:
    """What a source archive declares that it requires."""
    release = indexes.contents(sdist).release
    return SourceRelease(sdist.name, sdist.version, release.requires if release else ())


def next_source_releases(
    wheelless: Mapping[str, Sequence[SpecifierSet]], problem: Problem, indexes: PythonIndexes
) -> list[SourceRelease]:
    """A further source release of each of these packages that has one. The Python is blamed only if none has."""
    found, failures = [], []
    for name, ranges in wheelless.items():
        try:
            if release := _next_source_release(name, ranges, problem, indexes):
                found.append(release)
        except WrongPython as failure:
            failures.append(failure)
    if failures and not found:
        raise failures[0]
    return found


def _next_source_release(
    name: str, ranges: Sequence[SpecifierSet], problem: Problem, indexes: PythonIndexes
) -> SourceRelease | None:
    """The newest source release in any of the ranges that the problem does not yet describe."""
    index = indexes.source_of(name, problem.routes)
    releases = indexes.releases(index, name)
    told = {Version(known.version) for known in problem.source_releases if canonicalize_name(known.name) == name}
    wanted = {version for versions in ranges or [SpecifierSet()] for version in versions.filter(releases)}
    last_day = problem.last_day(name)
    for version in sorted(set(SpecifierSet().filter(wanted)) - told, reverse=True):
        files = releases[version]
        sdist = sdist_in(files)
        if not sdist or sdist.is_yanked or indexes.best_wheel(files):
            continue
        day = upload_day([sdist])
        if day and last_day and day > last_day:
            continue
        if others := pythons_with_wheels(files):
            failure = WrongPython(f"{name} {version} has wheels for Python {', '.join(others)} only")
            failure.name, failure.pythons = name, others
            raise failure
        return read_source_release(indexes.locked(name, str(version), index, sdist), indexes)
    return None


def pythons_with_wheels(files: Iterable[IndexFile]) -> list[str]:
    """The Pythons for which these files include a compiled wheel, oldest first."""
    pattern = rf"-cp3(\d+)-.*linux.*{LINUX_AMD64.machine}"
    minors = {int(minor) for file in files for minor in re.findall(pattern, file.filename)}
    return [f"3.{minor}" for minor in sorted(minors)]
