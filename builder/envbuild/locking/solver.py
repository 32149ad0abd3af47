"""Choosing one file for each Python package of a problem."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec import structs
from packaging.version import Version

from envbuild.errors import Conflict
from envbuild.locking import uv
from envbuild.locking.indexes import PythonIndexes, sdist_in, upload_day
from envbuild.locking.names import on_pytorch_index, parse
from envbuild.locking.problem import USUAL, Problem, Routes
from envbuild.locking.source_releases import next_source_releases, read_source_release
from envbuild.locking.sources import http
from envbuild.locking.sources.pages import IndexFile
from envbuild.model.lock import LockedFile
from envbuild.model.lock_spec import LockSpec
from envbuild.util.reporter import SILENT, Reporter

_MOST_SOURCE_RELEASES = 100


@dataclass(frozen=True)
class Solution:
    problem: Problem
    """With what was learnt on the way, so that another attempt from it is quicker."""
    files: list[LockedFile]

    @cached_property
    def versions(self) -> dict[str, str]:
        return {file.name: file.version for file in self.files}

    @property
    def pinned(self) -> Problem:
        """A problem that has these files for its only answer."""
        pins = [f"{file.name}=={file.version}" for file in self.files if file.from_python_index]
        return replace(self.problem.requiring(pins), as_of=None)

    def in_place_of(self, other: "Solution") -> "Solution":
        """These files as the answer to the other's looser problem, which will keep them from now on where it can."""
        moved = {file.name: file.version for file in self.files if file not in other.files}
        problem = replace(
            other.problem, source_releases=self.problem.source_releases, preferred={**other.problem.preferred, **moved}
        )
        return Solution(problem, self.files)


class PackageSolver:
    def __init__(self, indexes: PythonIndexes, reporter: Reporter = SILENT) -> None:
        self.indexes, self.reporter = indexes, reporter

    def problem_for(self, lock_spec: LockSpec) -> Problem:
        """The problem of the frameworks, all that they depend on, and pip."""
        sources = self.indexes.sources
        only = {}
        if lock_spec.pytorch_build:
            index = f"pytorch/{lock_spec.pytorch_build}"
            only = {name: index for name in on_pytorch_index() if not self._is_only_on_pypi(name, index, lock_spec)}
            framework = on_pytorch_index()[0]
            if not self.indexes.releases(index, framework):  # uv would blame the requirements
                raise http.unreachable(index, sources.root(index), f"the index does not list {framework}")
        dated = self.indexes.gives_upload_times(USUAL)
        if not dated:
            self.reporter.warn(
                f"Your Python index gives no upload times, so packages are the newest within known bounds and not "
                f"those of {lock_spec.as_of}. If the image fails, lock once with ENVBUILD_PYPI set to PyPI itself."
            )
        return Problem(
            requirements=[*lock_spec.requirements, "pip"],
            constraints=lock_spec.constraints,
            as_of=lock_spec.as_of if dated else None,
            undated=[*lock_spec.undated, "pip", *only],
            source_releases=lock_spec.source_releases,
            routes=Routes(only),
        )

    def _is_only_on_pypi(self, name: str, index: str, lock_spec: LockSpec) -> bool:
        """Return whether the pinned release is pure Python, and so suits every CUDA, and the index lacks it."""
        pins = [requirement.specifier for requirement in map(parse, lock_spec.requirements) if requirement.name == name]
        if not pins or any(pins[0].filter(self.indexes.releases(index, name))):
            return False
        releases = self.indexes.releases(USUAL, name)
        return any(file.filename.endswith("-any.whl") for pin in pins[0].filter(releases) for file in releases[pin])

    def lock(self, problem: Problem, *, find_sources: bool = False) -> list[LockedFile]:
        return self.solve(problem, find_sources=find_sources).files

    def solve(self, problem: Problem, *, find_sources: bool = False) -> Solution:
        """One file for each package.

        With `find_sources`, a release that has no wheel may be chosen even if the problem does not describe it.
        """
        problem = self._admitting(problem, [file for file in problem.kept.values() if not file.is_wheel])
        try:
            solution = self._solve(problem, find_sources=find_sources)
            if all(problem.kept.get(file.name, file) == file for file in solution.files):
                return solution
            problem = solution.problem
        except uv.Unsatisfiable:
            if not problem.kept:
                raise
        # Reading every kept package's page is slow, so it waits until the date may be what rules one out.
        return self._solve(self._admitting(problem, problem.kept.values()), find_sources=find_sources)

    def _solve(self, problem: Problem, *, find_sources: bool) -> Solution:
        """Each time uv lacks a wheel or cannot parse one, read what that release requires, and ask again."""
        while True:
            try:
                chosen = uv.solve(problem, self.indexes)
            except uv.Unsatisfiable as failure:
                explanation = failure.explanation
                # An index may have refused the login. The usual one may also block a single package.
                elsewhere = [
                    one for one in explanation.doubtful if self.indexes.source_of(one, problem.routes) != USUAL
                ]
                self.indexes.read_pages([*explanation.unknown, *elsewhere], problem.routes)
                if unrouted := _unrouted(explanation.words, problem):
                    problem = problem.requiring(unrouted)
                    continue
                if any(self.indexes.restate(name, version, problem.routes) for name, version in explanation.unparsed):
                    continue
                if not find_sources or len(problem.source_releases) > _MOST_SOURCE_RELEASES:
                    raise
                if not (found := next_source_releases(explanation.wheelless, problem, self.indexes)):
                    raise
                problem = replace(problem, source_releases=[*problem.source_releases, *found])
                continue
            if unrouted := _unrouted([package.name for package in chosen], problem):
                problem = problem.requiring(unrouted)
                continue
            direct = {package.file.name: package.file for package in problem.direct}
            if problem.routes.order != [USUAL]:
                private = {package.name for package in chosen} - direct.keys() - problem.routes.only.keys()
                self.indexes.read_pages(private, problem.routes)
            return Solution(problem, [direct.get(package.name) or self._file(package, problem) for package in chosen])

    def _admitting(self, problem: Problem, kept: Iterable[LockedFile]) -> Problem:
        """The problem in which these files of an earlier lock can be chosen, whatever their date or kind."""
        kept = list(kept)
        self.indexes.read_pages([file.name for file in kept], problem.routes)
        later, source_releases = dict(problem.later), list(problem.source_releases)
        described = {(parse(release.name).name, Version(release.version)) for release in source_releases}
        for file in kept:
            index = self.indexes.source_of(file.name, problem.routes)
            listed = self.indexes.listing_of(file) if index == (file.url or file.source) else None
            if not listed:
                continue
            day, last_day = upload_day([listed]), problem.last_day(file.name)
            if day and last_day and day > last_day:
                later[file.name] = day
            if not file.is_wheel and (file.name, Version(file.version)) not in described:
                sdist = self.indexes.locked(file.name, file.version, index, listed)
                source_releases.append(read_source_release(sdist, self.indexes))
        return replace(problem, later=later, source_releases=source_releases)

    def _file(self, package: uv.Package, problem: Problem) -> LockedFile:
        name, version = package.name, package.version
        index = self.indexes.source_of(name, problem.routes)
        kept = problem.kept.get(name)
        if kept and (kept.version, kept.url or kept.source) != (version, index):
            kept = None
        files = package.wheels
        # What a private index supplies is taken from its own page, whatever uv may have fallen back on.
        if "://" in index or not self.indexes.best_wheel(files) or (kept and not kept.is_wheel):
            files = self.indexes.releases(index, name).get(Version(version), [])
        if kept and (same := self._same_file(kept, files)):
            return self.indexes.locked(name, version, index, same)
        chosen = self.indexes.best_wheel(files) if package.wheels else sdist_in(files)
        chosen = chosen or sdist_in(files)
        if not chosen:
            raise Conflict(
                f"{index} has no file of {name} {version} for Python {self.indexes.python}. Try another --python."
            )
        return self.indexes.locked(name, version, index, chosen)

    def _same_file(self, kept: LockedFile, files: Iterable[IndexFile]) -> IndexFile | None:
        """The kept file among the listed ones. The earlier lock is believed only where the index says nothing."""
        if kept.is_wheel and self.indexes.rank(kept.path) is None:
            return None
        for file in files:
            if file.filename == kept.path:
                digests = {"sha256": kept.sha256} | file.digests
                if digests["sha256"] == kept.sha256:
                    return structs.replace(file, digests=digests, size=file.size or kept.size)
                self.reporter.warn(f"{kept.filename} has another sha256 on its index than in the earlier lock.")
                return file
        return None


def _unrouted(names: Iterable[str], problem: Problem) -> list[str]:
    """Those that have an index of their own, and are not yet required outright. uv sends no others there."""
    required = {parse(text).name for text in problem.requirements} | {package.file.name for package in problem.direct}
    return sorted((problem.routes.only.keys() - required).intersection(names))
