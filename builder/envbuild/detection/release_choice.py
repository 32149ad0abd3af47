"""Choosing one framework's release, using the dependency files, the code, the documents and finally the code's date."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from envbuild.detection.evidence import Evidence
from envbuild.detection.result import Detection
from envbuild.matrix import Matrix
from envbuild.matrix.versions import minor, numbers
from envbuild.model.location import Location
from envbuild.model.request import Spec
from envbuild.project.readers.known import package_of
from envbuild.resolver.candidates import Candidate, candidates

_YEAR = timedelta(days=365)
_HALF_YEAR = _YEAR / 2
_ADOPTION_TIME = timedelta(days=14)
"""How long a release must have been available before code can be assumed to use it."""
_MAX_PATCHES = 8
"""If a minor version has more patch releases than this, as JAX does, each one is treated as a separate series."""


class _Statement(NamedTuple):
    """A version of a framework that a document names, in an install command or in a sentence."""

    versions: str
    location: Location
    is_command: bool


class ReleaseChoice:
    """Narrows down the releases of one framework. `spec` holds the versions that the dependency files allow."""

    def __init__(self, detection: Detection, evidence: Evidence, matrix: Matrix, spec: Spec) -> None:
        self._detection, self._evidence, self._matrix, self._spec = detection, evidence, matrix, spec
        self._name = spec.framework
        self._all_releases = candidates(matrix, Spec(self._name), gpu=False)
        alone = Spec(self._name, spec.versions)
        self._candidates = list(candidates(matrix, spec, gpu=False) or candidates(matrix, alone, gpu=False))
        self.why: list[str] = []

    def conclude(self, pythons: Collection[str], *, is_first: bool) -> None:
        """Add a spec for the framework to the detection, unless the dependency files already decide the release.

        Releases that support one of `pythons` are preferred. Only the main framework (`is_first`) is pinned by date.
        The others get a range, from which the resolver picks a release that goes with the main one.
        """
        if not self._candidates:
            self._conclude_nearest()
            return
        if self._is_decided():
            if self.why:
                self._add("")
            return
        self._detection.guessed.add(self._name)
        self._narrow_by_code()
        self._narrow_by_documents(is_first=is_first)
        self._narrow_by_python(pythons)
        if self._is_decided():
            self._add(self._pin(self._candidates[0]))
        elif is_first:
            self._add(self._pin(self._by_date()))
        elif self.why:  # the resolver picks the release that goes with the main framework
            self._add(self._range())

    def _conclude_nearest(self) -> None:
        wanted = numbers(self._spec.versions.partition(",")[0])
        nearest = self._earliest(
            [candidate for candidate in self._all_releases if numbers(candidate.version) >= wanted]
            or self._all_releases[:1]
        )
        asked = self._name + self._spec.versions
        self.why.append(f"the closest release to {asked} that envbuild knows")
        self._add(f"=={nearest.version}")
        self._detection.warnings.append(f"The files ask for {asked}, but the closest available release is {nearest}.")

    def _narrow_by_code(self) -> None:
        """Keep the releases that have the APIs which the code uses, starting with the most widely used API."""
        apis = [(api, locations) for api, locations in self._evidence.apis.items() if api.package == self._name]
        apis.sort(key=lambda pair: (not self._evidence.is_main(pair[1][0]), -len(pair[1])))
        tightest = {}
        for api, locations in apis:
            if allowed := self._narrowed_to(api.versions):
                self._candidates = allowed
                tightest[api.versions[0]] = f"{locations[0]} uses {locations[0].text}, which needs {api.versions}"
        self.why += tightest.values()

    def _narrow_by_documents(self, *, is_first: bool) -> None:
        written = self._evidence.written
        for statement in self._statements():
            if self._is_decided() or not (allowed := self._narrowed_to(statement.versions)):
                continue
            max_age = 3 * _YEAR if statement.is_command else 2 * _YEAR
            if written and written.is_certain and allowed[0].released + max_age < written.day:
                continue  # the document is out of date
            self.why.append(f'{statement.location} says "{statement.location.text}"')
            self._candidates = allowed
            if statement.is_command and self._is_decided():
                self._detection.guessed.discard(self._name)
            if is_first and self._is_decided():
                self._detection.release_from = statement.location.file

    def _narrow_by_python(self, pythons: Collection[str]) -> None:
        allowed = [candidate for candidate in self._candidates if not set(candidate.pythons).isdisjoint(pythons)]
        if allowed and len(pythons) == 1 and allowed[0] is not self._candidates[0]:
            self.why.append(f"for Python {', '.join(pythons)}")
        self._candidates = allowed or self._candidates

    def _by_date(self) -> Candidate:
        """Return the release that was current when the code was written."""
        newest, written, detection = self._candidates[0], self._evidence.written, self._detection
        if detection.given.as_of:
            target = date.fromisoformat(detection.given.as_of.strip())
            self.why.append(f"the release closest to {target}")
        elif written:
            target = written.day
            self.why.append(f"the release closest to the code's date, {target}")
            if not written.is_certain:
                detection.warnings.append(written.warning)
        else:
            self.why.append("the code's date is unknown, so this is the newest release that it allows")
            if newest.version == self._all_releases[0].version:
                detection.warnings.append(
                    f"The code's date is unknown, so it gets {newest}. If the code is older, use --as-of DATE."
                )
            return newest
        if chosen := next(
            (candidate for candidate in self._candidates if candidate.released + _ADOPTION_TIME <= target), None
        ):
            return chosen
        chosen = self._earliest(self._candidates)
        if (
            self._series(chosen) == self._series(self._earliest(self._all_releases))
            and chosen.released > target + _HALF_YEAR
        ):
            detection.warnings.append(f"The code dates from {target}, but envbuild's oldest release is {chosen}.")
        return chosen

    def _earliest(self, releases: Sequence[Candidate]) -> Candidate:
        """Return the best patch release of the oldest series among these releases."""
        oldest = min(releases, key=lambda candidate: numbers(candidate.version))
        return next(candidate for candidate in releases if self._series(candidate) == self._series(oldest))

    def _statements(self) -> Iterator[_Statement]:
        """Yield the versions that the documents name: first those in install commands, then those in sentences."""
        documents = self._evidence.documents
        for entry in (
            entry
            for instructions in documents.instructions
            for entry in (*instructions.findings.entries, *instructions.elsewhere)
        ):
            if package_of(entry, self._matrix, [self._name]) == self._name and entry.versions:
                yield _Statement(entry.versions, entry.location, is_command=True)
        for mention in documents.mentions:
            if mention.name == self._name:
                versions = f">={mention.version}" if mention.is_minimum else f"=={mention.version}.*"
                yield _Statement(versions, mention.location, is_command=False)

    def _narrowed_to(self, versions: str) -> list[Candidate]:
        """Return the remaining candidates within a version range, or an empty list if the range excludes none."""
        allowed = [candidate for candidate in self._candidates if candidate.version in SpecifierSet(versions)]
        return allowed if allowed != self._candidates else []

    def _is_decided(self) -> bool:
        return len(set(map(self._series, self._candidates))) == 1

    def _patches(self, candidate: Candidate) -> list[str]:
        return [other.version for other in self._all_releases if minor(other.version) == minor(candidate.version)]

    def _series(self, candidate: Candidate) -> str:
        return candidate.version if len(self._patches(candidate)) > _MAX_PATCHES else minor(candidate.version)

    def _pin(self, candidate: Candidate) -> str:
        return f"=={self._series(candidate) if candidate.version == self._patches(candidate)[0] else candidate.version}"

    def _range(self) -> str:
        versions = sorted((candidate.version for candidate in self._candidates), key=numbers)
        releases = self._matrix.frameworks[self._name].releases
        low = [f">={versions[0]}"] if versions[0] != releases[0].version else []
        high = [f"<={versions[-1]}"] if versions[-1] != releases[-1].version else []
        return ",".join(low + high)

    def _add(self, versions: str) -> None:
        word = self._matrix.frameworks[self._name].short or self._name
        self._detection.conclude("specs", word + versions, "; ".join(self.why))
