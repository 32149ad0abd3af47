"""Solves a problem with uv, and chooses one file for each Python package in the result."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec import structs
from packaging.version import Version

from envbuild.errors import Conflict
from envbuild.locking.names import parse_requirement, pytorch_index_distributions
from envbuild.locking.pypi import uv
from envbuild.locking.pypi.indexes import PythonIndexes, find_sdist, upload_date
from envbuild.locking.pypi.problem import PYPI, IndexRoutes, Problem
from envbuild.locking.pypi.source_releases import next_source_releases
from envbuild.locking.sources import http
from envbuild.locking.sources.pages import IndexFile
from envbuild.model.lock import LockedFile
from envbuild.model.lock_spec import LockSpec
from envbuild.util.reporter import SILENT, Reporter

_MAX_SOURCE_RELEASES = 100


@dataclass(frozen=True)
class Solution:
    """The files that solve a problem, one for each Python package."""

    problem: Problem
    """The problem that was solved, with the source releases found on the way, so that solving it again is faster."""
    files: list[LockedFile]

    @cached_property
    def versions(self) -> dict[str, str]:
        return {file.name: file.version for file in self.files}

    @property
    def pinned(self) -> Problem:
        """A problem that pins every package, so that these files are its only solution."""
        pins = [f"{file.name}=={file.version}" for file in self.files if file.from_python_index]
        return replace(self.problem.with_requirements(pins), cutoff=None)

    def superseding(self, other: "Solution") -> "Solution":
        """Return these files as a solution to `other`'s less strict problem, with their versions as preferences."""
        changed = {file.name: file.version for file in self.files if file not in other.files}
        preferred = {**other.problem.preferred, **changed}
        problem = replace(other.problem, source_releases=self.problem.source_releases, preferred=preferred)
        return Solution(problem, self.files)


class PackageSolver:
    """Solves problems for one Python version and platform."""

    def __init__(self, indexes: PythonIndexes, reporter: Reporter = SILENT) -> None:
        self.indexes, self.reporter = indexes, reporter

    def problem_for(self, lock_spec: LockSpec) -> Problem:
        """Return the problem of installing a lock spec's frameworks and pip, without the user's packages."""
        exclusive = {}
        if lock_spec.pytorch_build:
            index, names = f"pytorch/{lock_spec.pytorch_build}", pytorch_index_distributions()
            exclusive = {name: index for name in names if not self._is_only_on_pypi(name, index, lock_spec)}
            if not self.indexes.releases(index, names[0]):  # uv would report this as a conflict of requirements
                raise http.unreachable(index, self.indexes.sources.root(index), f"the index does not list {names[0]}")
        has_dates = self.indexes.has_upload_times(PYPI)
        if not has_dates:
            self.reporter.warn(
                f"Your Python index gives no upload times, so the cutoff date {lock_spec.as_of} cannot be applied, and "
                "the newest allowed versions are used. If the image fails, lock once with ENVBUILD_PYPI set to PyPI."
            )
        return Problem(
            requirements=[*lock_spec.requirements, "pip"],
            constraints=lock_spec.constraints,
            cutoff=lock_spec.as_of if has_dates else None,
            no_cutoff=[*lock_spec.undated, "pip", *exclusive],
            source_releases=lock_spec.source_releases,
            routes=IndexRoutes(exclusive),
        )

    def lock(self, problem: Problem) -> list[LockedFile]:
        """Solve a problem, and return only the files."""
        return self.solve(problem).files

    def solve(self, problem: Problem, *, find_sources: bool = False) -> Solution:
        """Choose one file for each package that a problem needs.

        If `find_sources` is true, releases without a wheel may be chosen even if the problem does not list them.
        """
        problem = self._allowing(problem, [file for file in problem.kept.values() if not file.is_wheel])
        try:
            solution = self._solve(problem, find_sources=find_sources)
            if all(problem.kept.get(file.name, file) == file for file in solution.files):
                return solution
            problem = solution.problem
        except uv.Unsatisfiable:
            if not problem.kept:
                raise
        # The cutoff date may have excluded a kept wheel. Checking means reading many pages, so it is not done at first.
        return self._solve(self._allowing(problem, problem.kept.values()), find_sources=find_sources)

    def _solve(self, problem: Problem, *, find_sources: bool) -> Solution:
        """Run uv repeatedly, each time supplying the metadata or the index routing that the last run was missing."""
        while True:
            try:
                chosen = uv.solve(problem, self.indexes)
            except uv.Unsatisfiable as error:
                if not (amended := self._amend(problem, error.explanation, find_sources=find_sources)):
                    raise
                problem = amended
                continue
            if unrouted := _unrouted([package.name for package in chosen], problem):
                problem = problem.with_requirements(unrouted)
                continue
            direct = {package.file.name: package.file for package in problem.direct}
            if problem.routes.order != [PYPI]:
                searched = {package.name for package in chosen} - direct.keys() - problem.routes.exclusive.keys()
                self.indexes.prefetch(searched, problem.routes)
            return Solution(problem, [direct.get(package.name) or self._file(package, problem) for package in chosen])

    def _amend(self, problem: Problem, explanation: uv.UvExplanation, *, find_sources: bool) -> Problem | None:
        """Return the problem to try after uv has failed, or None if another run would fail in the same way."""
        indexes, routes = self.indexes, problem.routes
        # uv reports a package as unknown if an index rejects the credentials. Reading the page raises the real error.
        # Indirect packages on PyPI are not read, because a mirror may block single packages that are not needed.
        private = [name for name in explanation.unknown_indirect if indexes.index_for(name, routes) != PYPI]
        indexes.prefetch([*explanation.unknown, *private], routes)
        if unrouted := _unrouted(explanation.words, problem):
            return problem.with_requirements(unrouted)
        if any(indexes.override_metadata(name, version, routes) for name, version in explanation.unparsable):
            return problem
        if not find_sources or len(problem.source_releases) > _MAX_SOURCE_RELEASES:
            return None
        releases = next_source_releases(explanation.without_wheels, problem, indexes)
        return replace(problem, source_releases=[*problem.source_releases, *releases]) if releases else None

    def _allowing(self, problem: Problem, kept: Iterable[LockedFile]) -> Problem:
        """Relax a problem so that these files of a previous lock can be chosen, even if too new or not wheels."""
        kept = list(kept)
        self.indexes.prefetch([file.name for file in kept], problem.routes)
        cutoffs, source_releases = {}, list(problem.source_releases)
        known = {(parse_requirement(release.name).name, Version(release.version)) for release in source_releases}
        for file in kept:
            index = self.indexes.index_for(file.name, problem.routes)
            entry = self.indexes.entry_for(file) if index == (file.url or file.source) else None
            if not entry:
                continue
            uploaded, cutoff = upload_date([entry]), problem.cutoff_for(file.name)
            if uploaded and cutoff and uploaded > cutoff:
                cutoffs[file.name] = uploaded
            if not file.is_wheel and (file.name, Version(file.version)) not in known:
                sdist = self.indexes.locked(file.name, file.version, index, entry)
                source_releases.append(self.indexes.declared_release(sdist))
        return replace(problem.with_later_cutoffs(cutoffs), source_releases=source_releases)

    def _file(self, package: uv.UvPackage, problem: Problem) -> LockedFile:
        """Choose a release's file: the previous lock's file, or else the best wheel, or else the source archive."""
        name, version = package.name, package.version
        index = self.indexes.index_for(name, problem.routes)
        kept = problem.kept.get(name)
        if kept and (kept.version, kept.url or kept.source) != (version, index):
            kept = None
        files = package.wheels
        # A private package's files come from its own index's page, even if uv has fallen back to another index.
        if "://" in index or not self.indexes.best_wheel(files) or (kept and not kept.is_wheel):
            files = self.indexes.releases(index, name).get(Version(version), [])
        if kept and (entry := self._find_kept(kept, files)):
            return self.indexes.locked(name, version, index, entry)
        chosen = (self.indexes.best_wheel(files) if package.wheels else None) or find_sdist(files)
        if not chosen:
            raise Conflict(
                f"{index} has no file of {name} {version} for Python {self.indexes.python}. Try another --python."
            )
        return self.indexes.locked(name, version, index, chosen)

    def _find_kept(self, kept: LockedFile, files: Iterable[IndexFile]) -> IndexFile | None:
        """Return the index entry of a previously locked file. The lock's hash and size only fill gaps in the entry."""
        if kept.is_wheel and self.indexes.rank(kept.path) is None:
            return None
        for file in files:
            if file.filename == kept.path:
                digests = {"sha256": kept.sha256} | file.digests
                if digests["sha256"] == kept.sha256:
                    return structs.replace(file, digests=digests, size=file.size or kept.size)
                self.reporter.warn(
                    f"{kept.filename} has another sha256 on its index than in the previous lock. The index's is used."
                )
                return file
        return None

    def _is_only_on_pypi(self, name: str, index: str, lock_spec: LockSpec) -> bool:
        """Return whether a pinned package is missing from `index`, but has a pure-Python wheel on PyPI.

        Such a wheel works with every CUDA version, so it is safe to take from PyPI.
        """
        requirements = map(parse_requirement, lock_spec.requirements)
        pins = [requirement.specifier for requirement in requirements if requirement.name == name]
        if not pins or any(pins[0].filter(self.indexes.releases(index, name))):
            return False
        releases = self.indexes.releases(PYPI, name)
        return any(file.filename.endswith("-any.whl") for pin in pins[0].filter(releases) for file in releases[pin])


def _unrouted(names: Iterable[str], problem: Problem) -> list[str]:
    """Return the names that have an exclusive index but are not direct requirements, so that uv ignores the index."""
    required = {parse_requirement(text).name for text in problem.requirements}
    required |= {package.file.name for package in problem.direct}
    return sorted((problem.routes.exclusive.keys() - required).intersection(names))
