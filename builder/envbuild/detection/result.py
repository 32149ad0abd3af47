"""The result of detection: values for the options that the user left open, each with its evidence."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from envbuild.matrix import Matrix
from envbuild.model.location import one_line
from envbuild.model.options import OPTIONS, Options
from envbuild.model.plan import Plan
from envbuild.project.readers.file_cache import FileCache
from envbuild.project.readers.files import read_files
from envbuild.project.readers.findings import DependencyFiles
from envbuild.resolver.planner import plan_request


class Conclusion(NamedTuple):
    """One detected value of one option."""

    option: str
    """The name of a field of `Options`."""
    value: str
    """The value as text. A path is relative to the repository's root."""
    evidence: str
    """A phrase that tells the user why this value was chosen."""


@dataclass
class Detection:
    """The options that were detected for a repository, with warnings about anything uncertain."""

    given: Options
    """The options that the user gave. Detection never overrides them."""
    conclusions: list[Conclusion] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """Warnings about ways in which the environment may fail to run the code."""
    questions: list[str] = field(default_factory=list)
    """Messages about what was left out because only the user can tell whether it is safe or needed."""
    guessed: set[str] = field(default_factory=set)
    """The frameworks whose release was guessed, and so may be changed to suit the project's packages."""
    release_from: str | None = None
    """The path of the document, such as the README, that named the main framework's release."""
    unused: list[Path] = field(default_factory=list)
    """The dependency files that were found but not chosen."""
    own_names: set[str] = field(default_factory=set)
    """The package names that the repository declares for itself."""
    network_failed: bool = False
    """Whether a network failure prevented checking that the packages can be installed together."""
    file_cache: FileCache = field(default_factory=FileCache, compare=False, repr=False)
    """The files that have been read so far."""

    def read_files(self, options: Options | None = None, *, within: Path | None = None) -> DependencyFiles:
        """Return what the dependency files of `options` say, or else those of the detected options."""
        return read_files(options or self.options, within=within, file_cache=self.file_cache)

    def plan(self, matrix: Matrix, options: Options | None = None) -> Plan:
        """Resolve `options`, or else the detected options, without reading their files from the disk again."""
        return plan_request(options or self.options, matrix, files=self.read_files(options))

    @property
    def options(self) -> Options:
        """The user's options, with the detected values added."""
        changes: dict[str, Any] = {}
        for name, text, _ in self.conclusions:
            option = OPTIONS[name]
            value = self.given.directory / text if option.is_path else text
            if option.kind == "list":
                changes[name] = (*changes.get(name, getattr(self.given, name)), value)
            else:
                changes[name] = True if option.kind == "switch" else value
        return replace(self.given, **changes)

    def conclude(self, option: str, value: str, evidence: str) -> None:
        """Record a detected value. It is added to a list option, and sets any other option that the user left open."""
        if OPTIONS[option].kind != "list":
            if self.given.values(option):
                return
            self.withdraw(option)
        full_value = str(self.given.directory / value) if OPTIONS[option].is_path else value
        if full_value not in self.options.values(option):
            self.conclusions.append(Conclusion(option, value, one_line(evidence)))

    def withdraw(self, option: str, value: str | None = None) -> None:
        """Remove one detected value of an option, or all of them if `value` is None."""
        withdrawn = [conclusion for conclusion in self.concluded(option) if value in (None, conclusion.value)]
        self.conclusions = [conclusion for conclusion in self.conclusions if conclusion not in withdrawn]

    def concluded(self, option: str) -> list[Conclusion]:
        return [conclusion for conclusion in self.conclusions if conclusion.option == option]
