"""Concluding what the job needs beside its frameworks and its files' packages.

Reading a repository gives it no power: a name is installed on the word of an import only if it is well known, and
nothing comes from an index or an address that only a document gives.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from envbuild.detection.code import Outside
from envbuild.detection.evidence import Evidence
from envbuild.detection.result import Detection
from envbuild.detection.tables import tables
from envbuild.frameworks import profiles
from envbuild.matrix import Matrix
from envbuild.model.lock import name_in
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.known import debian_name, known, package_of, why_left_out
from envbuild.util.redact import redact

_MOST_NAMED = 12


class PackageDetector:
    def __init__(
        self, detection: Detection, evidence: Evidence, matrix: Matrix, files: DependencyFiles, planned: Collection[str]
    ) -> None:
        """`planned` are the frameworks that the draft has."""
        self._draft, self._evidence, self._matrix, self._files = detection, evidence, matrix, files
        self._planned = {*planned, *(backend for name in planned for backend in matrix.frameworks[name].backends)}
        ours = [one for one in profiles() if not one.is_secondary or one.name in self._planned]
        self._frameworks = {name for one in ours for name in (one.name, *one.binaries, *one.companions)}
        given = {name_in(text) for text in (*detection.given.packages, *detection.given.also, *detection.given.without)}
        self._given = set(filter(None, given))
        self._listed = {self._name_of(entry) for entry in files.entries} | self._given
        self._has_list = any(self._name_of(entry) not in {*self._frameworks, "python"} for entry in files.entries)
        names = [evidence.tree.root.resolve().name, *evidence.code.package_names]
        self._declared = files.own_names | detection.own_names | {one.package.name for one in files.local_packages}
        self._own = self._declared | {str(canonicalize_name(name)) for name in names}

    def conclude(self) -> None:
        self._without_harmful()
        self._from_documents()
        self._from_imports()
        self._bound_by_code()
        self._from_debian()
        self._draft.doubts += self._moving_addresses()
        self._draft.questions += self._indexes_left_out()

    def _indexes_left_out(self) -> Iterator[str]:
        for instructions in self._evidence.documents.instructions:
            for index, location in instructions.files_elsewhere:
                if redact(index).rstrip("/") not in self._files.indexes:
                    yield (
                        f"{location} installs a file with the index {redact(index)}, which is not used. On PyPI a private "
                        "package's name may be a stranger's. If that index is more than a mirror, add it to the file."
                    )

    def _moving_addresses(self) -> Iterator[str]:
        written = self._evidence.written
        if not written or (date.today() - written.day).days < 365:
            return
        for entry in self._files.entries:
            is_unpinned = entry.url and entry.url.startswith("git+") and not re.search(r"://[^/]*/.*@", entry.url)
            if is_unpinned and self._name_of(entry) not in {*self._given, *self._frameworks}:
                yield (
                    f"{entry.location} takes today's commit of {self._name_of(entry)}, and the code is of {written.day}. "
                    "--with gives a release, or the URL with @COMMIT."
                )

    def _without_harmful(self) -> None:
        installed = {one.package.name for one in self._files.local_packages}
        for entry in self._files.entries:
            if entry.constraint or entry.marker or entry.name in self._given:
                continue
            if entry.name in tables().python_2_backports:
                self._draft.conclude("without", entry.name, f"{entry.location} has it for Python 2")
            elif entry.name in self._declared - installed and not entry.url:
                self._draft.conclude("without", entry.name, "it is the repository's own name, and the code is here")

    def _from_documents(self) -> None:
        """Take what install commands name, if the job imports it or there is no list of dependencies."""
        imported = {name for one in self._needed() for name in self._names_for(one)}
        for instructions in self._evidence.documents.instructions:
            is_leading = self._leads(instructions.findings)
            for entry in [*instructions.findings.entries, *instructions.elsewhere]:
                name = self._name_of(entry)
                if self._is_settled(name) or name in tables().tools or why_left_out(entry):
                    continue
                if self._has_list and name not in imported:
                    continue
                is_well_known = name in map(name_in, self._matrix.packages.providers.values())
                if name in self._declared or (name in self._own and not is_well_known):
                    continue
                if entry.url:
                    self._draft.questions.append(
                        f"{entry.location} installs {name or 'a package'} from {entry.url}. If you trust that, add it "
                        "with --with or in a requirements file."
                    )
                elif entry.conda and not is_well_known and name == entry.name:
                    self._draft.questions.append(f"{entry.location} installs {name} with conda. Is PyPI's the same?")
                else:
                    versions = entry.versions if is_leading and entry.name not in known()["conda"]["renumbered"] else ""
                    self._add(replace(entry, name=name, versions=versions).requirement, f"{entry.location} installs it")

    def _leads(self, stated: DependencyFiles) -> bool:
        """Whether a document's pins were made for the plan: it names no release of a framework but the plan's."""
        frameworks = {*self._matrix.primary, *self._planned}
        pins = [entry for entry in stated.entries if entry.versions and self._name_of(entry) in frameworks]
        return not pins or pins[0].location.file == self._draft.release_from

    def _from_imports(self) -> None:
        unknown: dict[str, Outside] = {}
        for one in self._needed():
            if any(map(self._is_settled, self._names_for(one))):
                continue
            if requirement := self._provider(one):
                self._add(requirement, f"{one.location} imports {one.module}")
            elif one.top not in self._frameworks and not any(_resembles(one.top, name) for name in self._listed):
                unknown.setdefault(one.top, one)
        if unknown:
            names = ", ".join(f"{top} ({one.location})" for top, one in list(unknown.items())[:_MOST_NAMED])
            self._draft.questions.append(
                f"The code imports what no file lists: {names}. On PyPI such a name may be a stranger's. Unless "
                "another package brings it, add the right one with --with."
            )

    def _needed(self) -> Iterator[Outside]:
        """Yield the imports that count: with a list of dependencies, only those that it must have forgotten."""
        for one in self._evidence.code.outside:
            if self._has_list:
                if one.is_main and one.need == "always":
                    yield one
            elif not one.is_aside and one.need != "optional":
                yield one

    def _bound_by_code(self) -> None:
        """Hold open packages to the releases that have what the code uses."""
        written = self._evidence.written
        for api, locations in self._evidence.apis.items():
            name, location = api.package, locations[0]
            if name in self._frameworks or name in self._given or not self._evidence.is_main(location):
                continue
            if api.since and written and written.is_sure and api.since <= written.day:
                continue
            guessed = next((one for one in self._draft.concluded("also") if name_in(one.value) == name), None)
            stated = [entry.versions for entry in self._files.entries if self._name_of(entry) == name]
            stated += [guessed.value.removeprefix(name)] if guessed and "[" not in guessed.value else []
            versions = SpecifierSet(",".join([*filter(None, stated), api.versions]))
            why = f"{location} uses {location.text}, which needs {api.versions}"
            if versions.is_unsatisfiable():
                self._draft.doubts.append(f"{why}, and the repository asks for another {name}.")
            elif "==" not in str(versions):
                if guessed:
                    self._draft.withdraw("also", guessed.value)
                self._draft.conclude("also", f"{name}{versions}", why)

    def _from_debian(self) -> None:
        # Further Dockerfiles and scripts are for other systems, or for parts of the project.
        stated = [one.findings.debian for one in self._evidence.documents.instructions if one.findings.debian][:2]
        for written, location in (pair for packages in stated for pair in packages.items()):
            if name := debian_name(written):
                self._draft.conclude("apt", name, f"{location} installs it")
        code = self._evidence.code
        for path in sorted(code.core):
            for program, line in code.sources[path].programs.items():
                if path in code.main or program == "git":  # the others are large, and often serve a side script
                    self._draft.conclude("apt", tables().programs[program], f"{path.as_posix()}:{line} runs {program}")

    def _add(self, requirement: str, evidence: str) -> None:
        self._draft.conclude("also", requirement, evidence)
        self._listed.add(name_in(requirement) or "")

    def _is_settled(self, name: str) -> bool:
        same = {name, *tables().also_provided_by.get(name, ())}
        return name == "python" or name in self._frameworks or not same.isdisjoint(self._listed)

    def _provider(self, one: Outside) -> str | None:
        providers = self._matrix.packages.providers
        modules = [*(f"{one.module}.{name}" for name in one.names), one.module, one.top]
        found = next((providers[module] for module in modules if module in providers), None)
        return found if found and name_in(found) not in self._declared else None

    def _names_for(self, one: Outside) -> set[str]:
        """Return the names of the packages that may have an import's module."""
        provider = name_in(self._provider(one) or one.top) or ""
        return {provider, *tables().also_provided_by.get(provider, ())}

    def _name_of(self, entry: Dependency) -> str:
        """Return an entry's name on PyPI."""
        conda, name = known()["conda"], package_of(entry, self._matrix, self._planned)
        renamed = conda["renamed"] | conda["renumbered"] if entry.conda else known()["misnamed"]
        return str(renamed.get(name, name))


def _resembles(module: str, package: str) -> bool:
    """Whether a listed package is likely to be the one with this module, as dm-pix is with dm_pix."""
    letters, listed = (name.lower().replace("_", "").replace("-", "") for name in (module, package))
    return len(letters) > 2 and letters in listed
