"""Detecting the packages that a project needs in addition to its frameworks and its dependency files.

A repository is not trusted to choose what gets installed just because it was read. An import adds a package only if the
package is well known. Nothing is installed from an index or a URL that appears only in a document.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from envbuild.detection.code import ExternalImport
from envbuild.detection.evidence import Evidence
from envbuild.detection.result import Detection
from envbuild.detection.tables import tables
from envbuild.frameworks import profiles
from envbuild.matrix import Matrix
from envbuild.model.names import name_in
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.known import debian_name, known, package_of, why_left_out
from envbuild.util.redact import redact

_MAX_NAMES_SHOWN = 12


class PackageDetector:
    """Adds and removes packages in a detection. `planned` holds the frameworks that the detection already has."""

    def __init__(
        self, detection: Detection, evidence: Evidence, matrix: Matrix, files: DependencyFiles, planned: Collection[str]
    ) -> None:
        self._detection, self._evidence, self._matrix, self._files = detection, evidence, matrix, files
        self._planned = {*planned, *(backend for name in planned for backend in matrix.frameworks[name].backends)}
        ours = [profile for profile in profiles() if not profile.is_secondary or profile.name in self._planned]
        self._frameworks = {name for profile in ours for name in (profile.name, *profile.binaries, *profile.companions)}
        given = {name_in(text) for text in (*detection.given.packages, *detection.given.also, *detection.given.without)}
        self._given = set(filter(None, given))
        self._listed = {self._name_of(entry) for entry in files.entries} | self._given
        self._has_package_list = bool(set(map(self._name_of, files.entries)) - {*self._frameworks, "python"})
        names = [evidence.tree.root.resolve().name, *evidence.code.package_names]
        self._declared = files.own_names | detection.own_names | {local.package.name for local in files.local_packages}
        self._own = self._declared | {str(canonicalize_name(name)) for name in names}

    def conclude(self) -> None:
        self._exclude_harmful()
        self._from_documents()
        self._from_imports()
        self._bound_by_code()
        self._from_debian()
        self._detection.warnings += self._unpinned_git_urls()
        self._detection.questions += self._indexes_left_out()

    def _indexes_left_out(self) -> Iterator[str]:
        for instructions in self._evidence.documents.instructions:
            for index, location in instructions.files_elsewhere:
                if redact(index).rstrip("/") not in self._files.indexes:
                    yield (
                        f"{location} installs a file with the index {redact(index)}, which envbuild does not use. "
                        "On PyPI, the name of a private package may belong to someone else. If that index is not just "
                        "a mirror of PyPI, add it to the file."
                    )

    def _unpinned_git_urls(self) -> Iterator[str]:
        written = self._evidence.written
        if not written or (date.today() - written.day).days < 365:
            return
        for entry in self._files.entries:
            is_unpinned = entry.url and entry.url.startswith("git+") and not re.search(r"://[^/]*/.*@", entry.url)
            if is_unpinned and self._name_of(entry) not in {*self._given, *self._frameworks}:
                yield (
                    f"{entry.location} takes today's commit of {self._name_of(entry)}, but the code dates from "
                    f"{written.day}. To pin it, use --with and give a release, or the URL with @COMMIT."
                )

    def _exclude_harmful(self) -> None:
        """Exclude Python 2 backports, and any PyPI package with the same name as the repository's own package."""
        installed = {local.package.name for local in self._files.local_packages}
        for entry in self._files.entries:
            if entry.constraint or entry.marker or entry.name in self._given:
                continue
            if entry.name in tables().python_2_backports:
                self._detection.conclude("without", entry.name, f"{entry.location} lists it for Python 2")
            elif entry.name in self._declared - installed and not entry.url:
                self._detection.conclude("without", entry.name, "it is this repository's own package")

    def _from_documents(self) -> None:
        """Add the packages that install commands name. If a dependency file lists packages, add only imported ones."""
        imported = {name for found in self._needed() for name in self._names_for(found)}
        for instructions in self._evidence.documents.instructions:
            use_pins = self._pins_apply(instructions.findings)
            for entry in [*instructions.findings.entries, *instructions.elsewhere]:
                name = self._name_of(entry)
                if self._is_covered(name) or name in tables().tools or why_left_out(entry):
                    continue
                if self._has_package_list and name not in imported:
                    continue
                is_well_known = name in map(name_in, self._matrix.packages.providers.values())
                if name in self._declared or (name in self._own and not is_well_known):
                    continue
                if entry.url:
                    self._detection.questions.append(
                        f"{entry.location} installs {name or 'a package'} from {entry.url}. If you trust that, add it "
                        "with --with or in a requirements file."
                    )
                elif entry.conda and not is_well_known and name == entry.name:
                    self._detection.questions.append(
                        f"{entry.location} installs {name} with conda. If PyPI's package of that name is the same, "
                        "add it with --with."
                    )
                else:
                    versions = entry.versions if use_pins and entry.name not in known()["conda"]["renumbered"] else ""
                    self._add(replace(entry, name=name, versions=versions).requirement, f"{entry.location} installs it")

    def _pins_apply(self, stated: DependencyFiles) -> bool:
        """Return whether a document's version pins apply: it pins no framework, or it decided the planned release."""
        frameworks = {*self._matrix.primary, *self._planned}
        pins = [entry for entry in stated.entries if entry.versions and self._name_of(entry) in frameworks]
        return not pins or pins[0].location.file == self._detection.release_from

    def _from_imports(self) -> None:
        unknown: dict[str, ExternalImport] = {}
        for found in self._needed():
            if any(map(self._is_covered, self._names_for(found))):
                continue
            module = found.top_level
            if requirement := self._provider(found):
                self._add(requirement, f"{found.location} imports {found.module}")
            elif module not in self._frameworks and not any(_resembles(module, name) for name in self._listed):
                unknown.setdefault(module, found)
        if unknown:
            shown = list(unknown.values())[:_MAX_NAMES_SHOWN]
            names = ", ".join(f"{found.top_level} ({found.location})" for found in shown)
            self._detection.questions.append(
                f"The code imports modules that no file lists: {names}. They were not added, because a PyPI package "
                "of the same name may be untrusted. Unless another package installs them, add them with --with."
            )

    def _needed(self) -> Iterator[ExternalImport]:
        """Yield the imports that need a package. If a dependency file lists packages, yield only unconditional ones."""
        for found in self._evidence.code.external_imports:
            if self._has_package_list:
                if found.is_main and found.timing == "always":
                    yield found
            elif found.is_needed:
                yield found

    def _bound_by_code(self) -> None:
        """Limit unpinned packages to the releases that have the APIs which the code uses."""
        written = self._evidence.written
        for api, locations in self._evidence.apis.items():
            name, location = api.package, locations[0]
            if name in self._frameworks or name in self._given or not self._evidence.is_main(location):
                continue
            if api.since and written and written.is_certain and api.since <= written.day:
                continue
            guessed = next((added for added in self._detection.concluded("also") if name_in(added.value) == name), None)
            stated = [entry.versions for entry in self._files.entries if self._name_of(entry) == name]
            stated += [guessed.value.removeprefix(name)] if guessed and "[" not in guessed.value else []
            versions = SpecifierSet(",".join([*filter(None, stated), api.versions]))
            why = f"{location} uses {location.text}, which needs {api.versions}"
            if versions.is_unsatisfiable():
                self._detection.warnings.append(f"{why}, but the repository asks for another version of {name}.")
            elif "==" not in str(versions):
                if guessed:
                    self._detection.withdraw("also", guessed.value)
                self._detection.conclude("also", f"{name}{versions}", why)

    def _from_debian(self) -> None:
        """Add the Debian packages that the instructions install, and those for the programs that the code runs."""
        # Use only the first two. Further Dockerfiles and scripts tend to be for other systems or parts of the project.
        documents = self._evidence.documents.instructions
        stated = [document.findings.debian for document in documents if document.findings.debian][:2]
        for written, location in (pair for packages in stated for pair in packages.items()):
            if name := debian_name(written):
                self._detection.conclude("apt", name, f"{location} installs it")
        code = self._evidence.code
        for path in sorted(code.core):
            for program, line in code.sources[path].programs.items():
                if path in code.main or program == "git":  # the others are large, and often for a minor script
                    why = f"{path.as_posix()}:{line} runs {program}"
                    self._detection.conclude("apt", tables().programs[program], why)

    def _add(self, requirement: str, evidence: str) -> None:
        self._detection.conclude("also", requirement, evidence)
        self._listed.add(name_in(requirement) or "")

    def _is_covered(self, name: str) -> bool:
        """Return whether the plan already accounts for a package, or for another that provides the same module."""
        same = {name, *tables().also_provided_by.get(name, ())}
        return name == "python" or name in self._frameworks or not same.isdisjoint(self._listed)

    def _provider(self, found: ExternalImport) -> str | None:
        """Return the requirement for the well-known package that provides an imported module, if there is one."""
        providers = self._matrix.packages.providers
        modules = [*(f"{found.module}.{name}" for name in found.names), found.module, found.top_level]
        provider = next((providers[module] for module in modules if module in providers), None)
        return provider if provider and name_in(provider) not in self._declared else None

    def _names_for(self, found: ExternalImport) -> set[str]:
        """Return the names of the packages that could provide an imported module."""
        provider = name_in(self._provider(found) or found.top_level) or ""
        return {provider, *tables().also_provided_by.get(provider, ())}

    def _name_of(self, entry: Dependency) -> str:
        """Return a dependency's name on PyPI, which may differ from its name in conda."""
        conda, name = known()["conda"], package_of(entry, self._matrix, self._planned)
        renamed = conda["renamed"] | conda["renumbered"] if entry.conda else known()["misnamed"]
        return str(renamed.get(name, name))


def _resembles(module: str, package: str) -> bool:
    """Return whether a package's name suggests that it provides a module, as `dm-pix` does for `dm_pix`."""
    letters, listed = (name.lower().replace("_", "").replace("-", "") for name in (module, package))
    return len(letters) > 2 and letters in listed
