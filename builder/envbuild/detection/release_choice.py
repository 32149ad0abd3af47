"""Narrowing down one framework's releases: by the files, the code, the documents and last the date."""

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
_TAKEN_UP = timedelta(days=14)
"""How long a release must have been out for code to have been written on it."""
_MOST_PATCHES = 8
"""A minor with more releases, as JAX has, changes from one to the next."""


class _Statement(NamedTuple):
    """What a document says of a framework's version."""

    versions: str
    location: Location
    is_command: bool


class ReleaseChoice:
    def __init__(self, detection: Detection, evidence: Evidence, matrix: Matrix, spec: Spec) -> None:
        """`spec` is what the dependency files allow."""
        self._draft, self._evidence, self._matrix, self._spec = detection, evidence, matrix, spec
        self._name = spec.framework
        self._every = candidates(matrix, Spec(self._name), gpu=False)
        alone = Spec(self._name, spec.versions)
        self._options = list(candidates(matrix, spec, gpu=False) or candidates(matrix, alone, gpu=False))
        self.why: list[str] = []

    def conclude(self, pythons: Collection[str], *, is_first: bool) -> None:
        """Add a spec for one of these Pythons, unless the files leave nothing to say.

        Only the first framework is given one release.
        """
        if not self._options:
            self._conclude_nearest()
            return
        if self._is_settled():
            if self.why:
                self._add("")
            return
        self._draft.guessed.add(self._name)
        self._narrow_by_code()
        self._narrow_by_documents(is_first=is_first)
        self._narrow_by_python(pythons)
        if self._is_settled():
            self._add(self._pin(self._options[0]))
        elif is_first:
            self._add(self._pin(self._of_its_time()))
        elif self.why:  # the solver finds the one that suits the first
            self._add(self._range())

    def _conclude_nearest(self) -> None:
        wanted = numbers(self._spec.versions.partition(",")[0])
        nearest = self._earliest(
            [option for option in self._every if numbers(option.version) >= wanted] or self._every[:1]
        )
        asked = self._name + self._spec.versions
        self.why.append(f"the nearest to {asked} that envbuild has")
        self._add(f"=={nearest.version}")
        self._draft.doubts.append(f"The files ask for {asked}, and the nearest that can be had is {nearest}.")

    def _narrow_by_code(self) -> None:
        """Narrow by each API in turn, starting with the one that the most files rely on."""
        apis = [(api, locations) for api, locations in self._evidence.apis.items() if api.package == self._name]
        apis.sort(key=lambda pair: (not self._evidence.is_main(pair[1][0]), -len(pair[1])))
        tightest = {}
        for api, locations in apis:
            if allowed := self._fewer(api.versions):
                self._options = allowed
                tightest[api.versions[0]] = f"{locations[0]} uses {locations[0].text}, which needs {api.versions}"
        self.why += tightest.values()

    def _narrow_by_documents(self, *, is_first: bool) -> None:
        written = self._evidence.written
        for statement in self._statements():
            if self._is_settled() or not (allowed := self._fewer(statement.versions)):
                continue
            patience = 3 * _YEAR if statement.is_command else 2 * _YEAR
            if written and written.is_sure and allowed[0].release.date + patience < written.day:
                continue  # the code has moved on since
            self.why.append(f'{statement.location} says "{statement.location.text}"')
            self._options = allowed
            if statement.is_command and self._is_settled():
                self._draft.guessed.discard(self._name)
            if is_first and self._is_settled():
                self._draft.release_from = statement.location.file

    def _narrow_by_python(self, pythons: Collection[str]) -> None:
        allowed = [option for option in self._options if not set(option.pythons).isdisjoint(pythons)]
        if allowed and len(pythons) == 1 and allowed[0] is not self._options[0]:
            self.why.append(f"for Python {', '.join(pythons)}")
        self._options = allowed or self._options

    def _of_its_time(self) -> Candidate:
        newest, written, detection = self._options[0], self._evidence.written, self._draft
        if detection.given.as_of:
            day = date.fromisoformat(detection.given.as_of.strip())
            self.why.append(f"the nearest to {day}")
        elif written:
            day = written.day
            self.why.append(f"the nearest to the code's date, {day}")
            if not written.is_sure:
                detection.doubts.append(written.doubt)
        else:
            self.why.append("nothing dates the code, so this is the newest that it allows")
            if newest.version == self._every[0].version:
                detection.doubts.append(
                    f"Nothing dates the code, so it gets {newest}. If it is older, give --as-of DATE."
                )
            return newest
        if chosen := next((option for option in self._options if option.release.date + _TAKEN_UP <= day), None):
            return chosen
        chosen = self._earliest(self._options)
        if self._series(chosen) == self._series(self._earliest(self._every)) and chosen.release.date > day + _HALF_YEAR:
            detection.doubts.append(f"The code is of {day}, and the oldest release that envbuild has is {chosen}.")
        return chosen

    def _earliest(self, options: Sequence[Candidate]) -> Candidate:
        """Return the best patch of the earliest release."""
        oldest = min(options, key=lambda option: numbers(option.version))
        return next(option for option in options if self._series(option) == self._series(oldest))

    def _statements(self) -> Iterator[_Statement]:
        """Yield install commands first, then sentences."""
        documents = self._evidence.documents
        for entry in (entry for one in documents.instructions for entry in (*one.findings.entries, *one.elsewhere)):
            if package_of(entry, self._matrix, [self._name]) == self._name and entry.versions:
                yield _Statement(entry.versions, entry.location, is_command=True)
        for mention in documents.mentions:
            if mention.name == self._name:
                versions = f">={mention.version}" if mention.is_floor else f"=={mention.version}.*"
                yield _Statement(versions, mention.location, is_command=False)

    def _fewer(self, versions: str) -> list[Candidate]:
        """Return the options within a range. There are none if that rules nothing out."""
        allowed = [option for option in self._options if option.version in SpecifierSet(versions)]
        return allowed if allowed != self._options else []

    def _is_settled(self) -> bool:
        return len(set(map(self._series, self._options))) == 1

    def _patches(self, option: Candidate) -> list[str]:
        return [other.version for other in self._every if minor(other.version) == minor(option.version)]

    def _series(self, option: Candidate) -> str:
        return option.version if len(self._patches(option)) > _MOST_PATCHES else minor(option.version)

    def _pin(self, option: Candidate) -> str:
        return f"=={self._series(option) if option.version == self._patches(option)[0] else option.version}"

    def _range(self) -> str:
        versions = sorted((option.version for option in self._options), key=numbers)
        releases = self._matrix.frameworks[self._name].releases
        low = [f">={versions[0]}"] if versions[0] != releases[0].version else []
        high = [f"<={versions[-1]}"] if versions[-1] != releases[-1].version else []
        return ",".join(low + high)

    def _add(self, versions: str) -> None:
        word = self._matrix.frameworks[self._name].short or self._name
        self._draft.conclude("specs", word + versions, "; ".join(self.why))
