"""A framework's releases as a request sees them, and whether several can share an environment."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, cached_property, lru_cache
from itertools import groupby

from packaging.specifiers import SpecifierSet

from envbuild.errors import Conflict, NoWheelForPython, UnknownVersion
from envbuild.matrix import Matrix
from envbuild.matrix.schema import FrameworkBuild, FrameworkEntry, Release, Rule
from envbuild.matrix.versions import Span, major, minor, numbers
from envbuild.model.request import Spec
from envbuild.resolver.fit import Incompatibility, Stage

ERA = timedelta(days=90)
"""How long after a release other packages still count as its contemporaries."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """One release, as a spec asks for it: for the CPU or a GPU, and with companions or none."""

    matrix: Matrix
    spec: Spec
    release: Release
    gpu: bool

    @cached_property
    def name(self) -> str:
        return self.spec.framework

    @property
    def framework(self) -> FrameworkEntry:
        return self.matrix.frameworks[self.name]

    @property
    def version(self) -> str:
        return self.release.version

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return self.framework.rules_of(self.version, gpu=self.gpu)

    @cached_property
    def builds(self) -> list[FrameworkBuild]:
        return self.framework.builds_of(self.version) if self.gpu else []

    @property
    def package(self) -> str:
        """Its name on PyPI, unless a build has another."""
        return next((rule.package for rule in self.rules if rule.package), self.name)

    @cached_property
    def pypi_builds(self) -> list[FrameworkBuild]:
        return [build for build in self.builds if not build.index]

    @cached_property
    def pythons(self) -> list[str]:
        spans = [self.release.python, *(rule.python for rule in self.rules)]
        spans += [self.release.with_python] if self.spec.companions else []
        pythons = self.matrix.pythons
        for span in filter(None, spans):
            pythons = [python for python in pythons if python in span]
        return pythons

    def compiles_on(self, python: str) -> bool:
        return all(python in rule.compiles_on for rule in self.rules if rule.compiles_on)

    @cached_property
    def companions(self) -> dict[str, str]:
        """The version of each that the spec asks for. One that this release cannot have is absent."""
        offered = [*self.release.companions.items()]
        offered += [(name, version) for rule in self.rules for name, some in rule.also_with.items() for version in some]
        wanted = {name: SpecifierSet(versions) for name, versions in self.spec.companions}
        found = {name: version for name, version in reversed(offered) if name in wanted and version in wanted[name]}
        return dict(sorted(found.items()))

    @cached_property
    def runs_on(self) -> dict[str, Span]:
        return {name: span for rule in self.rules for name, span in rule.runs_on.items()}

    @cached_property
    def bounds(self) -> dict[str, str]:
        bounds: dict[str, list[str]] = {}
        for rule in self.rules:
            if rule.soft:
                continue
            for package, bound in rule.bounds.items():
                bounds.setdefault(package, []).append(bound)
        return {package: ",".join(found) for package, found in bounds.items()}

    @property
    def as_of(self) -> date:
        if self.framework.toolkit:  # no Python package is tied to its time
            return max(other.releases[-1].date for other in self.matrix.frameworks.values()) + ERA
        return max([self.release.date + ERA, *(rule.not_before for rule in self.rules if rule.not_before)])

    def __str__(self) -> str:
        return f"{self.framework.title} {self.version}"


@lru_cache(maxsize=256)  # a refusal searches many times for its alternatives
def candidates(matrix: Matrix, spec: Spec, *, gpu: bool) -> tuple[Candidate, ...]:
    """The releases that a spec admits, best first."""
    framework, wanted = matrix.frameworks[spec.framework], SpecifierSet(spec.versions)
    releases = [release for release in reversed(framework.releases) if not spec.versions or release.version in wanted]
    avoided = [rule.versions for rule in framework.rules if rule.avoid]
    releases.sort(key=lambda release: any(release.version in span for span in avoided))
    options = [Candidate(matrix, spec, release, gpu) for release in releases]
    return tuple(option for option in options if not spec.companions or len(option.companions) == len(spec.companions))


def by_era(options: Sequence[Candidate], chosen: Sequence[Candidate]) -> list[Candidate]:
    """Order the partners for what is chosen: a known pair, then the newest of its time, then later ones in turn."""
    as_of = max(candidate.as_of for candidate in chosen)
    paired = {pair for candidate in chosen for rule in candidate.rules for pair in rule.prefers.items()}
    ordered = [option for option in options if option.release.date <= as_of]
    ordered += [option for option in reversed(options) if option.release.date > as_of]
    return sorted(ordered, key=lambda option: (option.name, option.version) not in paired)


def shared_pythons(chosen: Sequence[Candidate]) -> list[str]:
    shared = set(chosen[0].pythons).intersection(*(other.pythons for other in chosen[1:]))
    return [python for python in chosen[0].pythons if python in shared]


def usual_python(chosen: Sequence[Candidate]) -> str:
    """Return the newest shared Python on which the frameworks' compilers run, or else the newest."""
    pythons = shared_pythons(chosen)
    return max(reversed(pythons), key=lambda python: all(release.compiles_on(python) for release in chosen))


def version_miss(matrix: Matrix, spec: Spec) -> Incompatibility:
    """Why a spec admits no release."""
    framework = matrix.frameworks[spec.framework]
    asked = " ".join(spec.words(spec.framework))
    if (
        spec.companions
        and spec.versions
        and (alone := candidates(matrix, Spec(spec.framework, spec.versions), gpu=False))
    ):
        has = ", ".join(f"{name} {version}" for name, version in alone[0].release.companions.items())
        return Incompatibility(
            Conflict,
            f"No release answers {asked}: {alone[0]} goes with {has or 'no companion'}",
            Stage.RELEASE,
            frameworks=(spec.framework,),
        )
    versions = [release.version for release in framework.releases]
    wanted = numbers(spec.versions.partition(",")[0])
    siblings = [version for version in versions if numbers(version)[:2] == wanted[:2]]
    known = ", ".join(siblings or _unbroken_runs(versions))
    cause = f"The matrix has no release for {asked}. Of {framework.title} it knows {known}"
    last = framework.releases[versions.index((siblings or versions)[-1])]
    still_patched = framework.releases[-1].date - last.date < timedelta(days=365)
    if not wanted or (still_patched and wanted > numbers(last.version)) or spec.versions.startswith(">"):
        cause += ". If yours is newer than the matrix, `envbuild matrix refresh` adds it"
    return Incompatibility(UnknownVersion, cause, Stage.RELEASE, frameworks=(spec.framework,))


def _unbroken_runs(versions: Sequence[str]) -> list[str]:
    """Return the ranges of minors that have no gap, so that one that never came out, is not said to be known."""
    minors = enumerate(dict.fromkeys(map(minor, versions)))
    runs = groupby(minors, lambda pair: (major(pair[1]), numbers(pair[1])[1] - pair[0]))
    return [_range([version for _, version in run]) for _, run in runs]


def device_miss(candidate: Candidate) -> Incompatibility | None:
    """Why a release cannot be had for the device that is asked for."""
    framework = candidate.framework
    if candidate.gpu and framework.builds and not candidate.builds:
        cause = f"PyPI has {candidate} for the CPU only"
    elif not candidate.gpu and framework.needs_gpu:
        cause = f"{framework.title} is for a GPU only"
    elif not candidate.gpu and candidate.package in candidate.release.without:
        cause = f"PyPI has only the GPU build of {candidate}, which also runs on the CPU"
    else:
        return None
    return Incompatibility(Conflict, cause, Stage.DEVICE, frameworks=(candidate.name,))


def python_miss(candidate: Candidate, python: str | None) -> Incompatibility | None:
    """Why a release cannot have this Python or, if none is asked for, any."""
    if python in candidate.pythons or (python is None and candidate.pythons):
        return None
    supplied = candidate.matrix.python.versions
    if python and python not in supplied:
        return Incompatibility(
            NoWheelForPython, f"envbuild supplies Python {supplied.in_words()}, not {python}", Stage.PYTHON
        )
    subject = " with ".join([str(candidate), *(name for name, _ in candidate.spec.companions)])
    cause = f"{subject} is for Python {_range(candidate.pythons)}"
    if python:
        cause += f", and has no wheel for {python}"
    return Incompatibility(NoWheelForPython, cause, Stage.PYTHON, frameworks=(candidate.name,))


@lru_cache(maxsize=1 << 16)
def clash(one: Candidate, other: Candidate) -> Incompatibility | None:
    """Why two releases cannot share an environment, CUDA aside."""
    both = (one.name, other.name)
    for front, back in ((one, other), (other, one)):
        if (span := front.runs_on.get(back.name)) and back.version not in span:
            cause = f"{front} runs on {back.framework.title} {span.in_words()}, not on {back.version}"
            return Incompatibility(Conflict, cause, Stage.BACKEND, frameworks=both)
    if set(one.pythons).isdisjoint(other.pythons):
        cause = f"{one} is for Python {_range(one.pythons)} and {other} for Python {_range(other.pythons)}"
        return Incompatibility(Conflict, cause, Stage.PYTHON, frameworks=both)
    for package in sorted(one.bounds.keys() & other.bounds.keys()):
        if exclusive(one.bounds[package], other.bounds[package]):
            cause = f"{one} needs {package}{one.bounds[package]} and {other} needs {package}{other.bounds[package]}"
            return Incompatibility(Conflict, cause, Stage.PACKAGES, frameworks=both)
    return None


@cache
def exclusive(one: str, other: str) -> bool:
    return SpecifierSet(f"{one},{other}").is_unsatisfiable()


def _range(versions: Sequence[str]) -> str:
    return " to ".join(dict.fromkeys([*versions[:1], *versions[-1:]])) or "versions that envbuild lacks"
