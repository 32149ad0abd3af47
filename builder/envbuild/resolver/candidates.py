"""The framework releases that match a spec, and the tests of whether releases can share an environment."""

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
from envbuild.resolver.incompatibility import Incompatibility, Stage

CUTOFF_DELAY = timedelta(days=90)
"""The time from a framework's release to the cutoff date, after which uploads of other packages are ignored."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A framework release that matches a spec, with the matrix's rules for either its CPU or its GPU version."""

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

    @property
    def released(self) -> date:
        return self.release.date

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return self.framework.rules_of(self.version, gpu=self.gpu)

    @cached_property
    def builds(self) -> list[FrameworkBuild]:
        return self.framework.builds_of(self.version) if self.gpu else []

    @property
    def package(self) -> str:
        """The release's name on PyPI. A GPU build may have a different name."""
        return next((rule.package for rule in self.rules if rule.package), self.name)

    @cached_property
    def pypi_builds(self) -> list[FrameworkBuild]:
        return [build for build in self.builds if not build.index]

    @cached_property
    def pythons(self) -> list[str]:
        """The Pythons for which the release and its requested companions have wheels, oldest first."""
        spans = [self.release.python, *(rule.python for rule in self.rules)]
        spans += [self.release.with_python] if self.spec.companions else []
        pythons = self.matrix.pythons
        for span in filter(None, spans):
            pythons = [python for python in pythons if python in span]
        return pythons

    def compiles_on(self, python: str) -> bool:
        """Return whether the framework's compiler, such as torch.compile, runs on this Python."""
        return all(python in rule.compiles_on for rule in self.rules if rule.compiles_on)

    @cached_property
    def companions(self) -> dict[str, str]:
        """The version of each requested companion, such as torchvision. One with no matching version is left out."""
        offered = [*self.release.companions.items()]
        offered += [
            (name, version) for rule in self.rules for name, versions in rule.also_with.items() for version in versions
        ]
        wanted = {name: SpecifierSet(versions) for name, versions in self.spec.companions}
        found = {name: version for name, version in reversed(offered) if name in wanted and version in wanted[name]}
        return dict(sorted(found.items()))

    @cached_property
    def runs_on(self) -> dict[str, Span]:
        """For a front end such as Keras, the versions of each back end that the release runs on."""
        return {name: span for rule in self.rules for name, span in rule.runs_on.items()}

    @cached_property
    def bounds(self) -> dict[str, str]:
        """The version limits that the release requires of other packages. Soft limits are left out."""
        bounds: dict[str, list[str]] = {}
        for rule in self.rules:
            if rule.soft:
                continue
            for package, bound in rule.bounds.items():
                bounds.setdefault(package, []).append(bound)
        return {package: ",".join(found) for package, found in bounds.items()}

    @property
    def as_of(self) -> date:
        """The cutoff date: Python packages that were uploaded later are not installed with this release."""
        if self.framework.toolkit:  # CUDA alone puts no limit on the age of Python packages
            return max(other.releases[-1].date for other in self.matrix.frameworks.values()) + CUTOFF_DELAY
        return max([self.released + CUTOFF_DELAY, *(rule.not_before for rule in self.rules if rule.not_before)])

    def __str__(self) -> str:
        return f"{self.framework.title} {self.version}"


@lru_cache(maxsize=256)  # finding alternatives for an error repeats the search many times
def candidates(matrix: Matrix, spec: Spec, *, gpu: bool) -> tuple[Candidate, ...]:
    """Return the releases that match a spec, newest first, with those that the matrix says to avoid last."""
    framework, wanted = matrix.frameworks[spec.framework], SpecifierSet(spec.versions)
    releases = [release for release in reversed(framework.releases) if not spec.versions or release.version in wanted]
    avoided = [rule.versions for rule in framework.rules if rule.avoid]
    releases.sort(key=lambda release: any(release.version in span for span in avoided))
    found = [Candidate(matrix, spec, release, gpu) for release in releases]
    return tuple(
        candidate for candidate in found if not spec.companions or len(candidate.companions) == len(spec.companions)
    )


def by_cutoff_date(releases: Sequence[Candidate], chosen: Sequence[Candidate]) -> list[Candidate]:
    """Sort one framework's releases by how well they go with the releases that are already `chosen`.

    Pairs that the matrix recommends come first. Then come releases before the cutoff date, newest first, and then later
    releases, oldest first.
    """
    as_of = max(candidate.as_of for candidate in chosen)
    paired = {pair for candidate in chosen for rule in candidate.rules for pair in rule.prefers.items()}
    ordered = [release for release in releases if release.released <= as_of]
    ordered += [release for release in reversed(releases) if release.released > as_of]
    return sorted(ordered, key=lambda release: (release.name, release.version) not in paired)


def shared_pythons(chosen: Sequence[Candidate]) -> list[str]:
    """Return the Pythons that all of these releases support, oldest first."""
    shared = set(chosen[0].pythons).intersection(*(other.pythons for other in chosen[1:]))
    return [python for python in chosen[0].pythons if python in shared]


def release_date(matrix: Matrix, framework: str, version: str) -> date:
    return next(release.date for release in matrix.frameworks[framework].releases if release.version == version)


def version_incompatibility(matrix: Matrix, spec: Spec) -> Incompatibility:
    """Explain why no release matches a spec."""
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
            f"No release matches {asked}: {alone[0]} goes with {has or 'no companion package'}",
            Stage.RELEASE,
            frameworks=(spec.framework,),
        )
    versions = [release.version for release in framework.releases]
    wanted = numbers(spec.versions.partition(",")[0])
    siblings = [version for version in versions if numbers(version)[:2] == wanted[:2]]
    known = ", ".join(siblings or _consecutive_ranges(versions))
    cause = f"envbuild knows no release that matches {asked}. The known releases of {framework.title} are {known}"
    last = framework.releases[versions.index((siblings or versions)[-1])]
    still_patched = framework.releases[-1].date - last.date < timedelta(days=365)
    if not wanted or (still_patched and wanted > numbers(last.version)) or spec.versions.startswith(">"):
        cause += ". To add a newer release to the matrix, run `envbuild matrix refresh`"
    return Incompatibility(UnknownVersion, cause, Stage.RELEASE, frameworks=(spec.framework,))


def _consecutive_ranges(versions: Sequence[str]) -> list[str]:
    """Group minor versions into ranges with no gaps, so that a version that was never released is not implied."""
    minors = enumerate(dict.fromkeys(map(minor, versions)))
    runs = groupby(minors, lambda pair: (major(pair[1]), numbers(pair[1])[1] - pair[0]))
    return [_range([version for _, version in run]) for _, run in runs]


def device_incompatibility(candidate: Candidate) -> Incompatibility | None:
    """Return why a release is not available for the requested device (CPU or GPU), or None if it is available."""
    framework = candidate.framework
    if candidate.gpu and framework.builds and not candidate.builds:
        cause = f"PyPI has {candidate} for the CPU only"
    elif not candidate.gpu and framework.needs_gpu:
        cause = f"{framework.title} runs only on a GPU"
    elif not candidate.gpu and candidate.package in candidate.release.without:
        cause = f"PyPI has only the GPU build of {candidate}, which also runs on the CPU"
    else:
        return None
    return Incompatibility(Conflict, cause, Stage.DEVICE, frameworks=(candidate.name,))


def python_incompatibility(candidate: Candidate, python: str | None) -> Incompatibility | None:
    """Return why a release does not support `python`, or None if it does. If `python` is None, any version will do."""
    if python in candidate.pythons or (python is None and candidate.pythons):
        return None
    supplied = candidate.matrix.python.versions
    if python and python not in supplied:
        return Incompatibility(
            NoWheelForPython, f"envbuild supplies Python {supplied.in_words()}, not {python}", Stage.PYTHON
        )
    subject = " with ".join([str(candidate), *(name for name, _ in candidate.spec.companions)])
    cause = f"{subject} supports Python {_range(candidate.pythons)}"
    if python:
        cause += f", and has no wheel for {python}"
    return Incompatibility(NoWheelForPython, cause, Stage.PYTHON, frameworks=(candidate.name,))


@lru_cache(maxsize=1 << 16)
def pair_incompatibility(first: Candidate, second: Candidate) -> Incompatibility | None:
    """Return why two releases cannot share an environment, or None if they can. CUDA is checked separately."""
    both = (first.name, second.name)
    for front, back in ((first, second), (second, first)):
        if (span := front.runs_on.get(back.name)) and back.version not in span:
            cause = f"{front} runs on {back.framework.title} {span.in_words()}, not on {back.version}"
            return Incompatibility(Conflict, cause, Stage.BACKEND, frameworks=both)
    if set(first.pythons).isdisjoint(second.pythons):
        cause = (
            f"{first} supports Python {_range(first.pythons)}, but {second} supports Python {_range(second.pythons)}"
        )
        return Incompatibility(Conflict, cause, Stage.PYTHON, frameworks=both)
    for package in sorted(first.bounds.keys() & second.bounds.keys()):
        if are_disjoint(first.bounds[package], second.bounds[package]):
            cause = (
                f"{first} needs {package}{first.bounds[package]} and {second} needs {package}{second.bounds[package]}"
            )
            return Incompatibility(Conflict, cause, Stage.PACKAGES, frameworks=both)
    return None


@cache
def are_disjoint(first: str, second: str) -> bool:
    """Return whether no version satisfies both of these PEP 440 specifier sets."""
    return SpecifierSet(f"{first},{second}").is_unsatisfiable()


def _range(versions: Sequence[str]) -> str:
    return " to ".join(dict.fromkeys([*versions[:1], *versions[-1:]])) or "versions that envbuild does not supply"
