"""What the survey concludes: values of a request, each with its evidence."""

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
    option: str
    """A field of the request."""
    value: str
    evidence: str


@dataclass
class Detection:
    given: Options
    """What the user asked for, which nothing overrules."""
    conclusions: list[Conclusion] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Where the plan may not run the code."""
    questions: list[str] = field(default_factory=list)
    """What was left out, because only a person can vouch for it."""
    guessed: set[str] = field(default_factory=set)
    """The frameworks whose release no file or command gives, so that it may move for the packages."""
    release_from: str | None = None
    """The document that gave the first framework's release."""
    unused: list[Path] = field(default_factory=list)
    """The other dependency files."""
    own_names: set[str] = field(default_factory=set)
    """The names that the repository gives itself as a package."""
    is_cut_short: bool = False
    """Whether the network failed while the packages were tried."""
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
        changes: dict[str, Any] = {}
        for name, text, _ in self.conclusions:
            option = OPTIONS[name]
            value = Path(text) if option.is_path else text
            if option.kind == "list":
                changes[name] = (*changes.get(name, getattr(self.given, name)), value)
            else:
                changes[name] = True if option.kind == "switch" else value
        return replace(self.given, **changes)

    def conclude(self, option: str, value: str, evidence: str) -> None:
        """Add a value to a list, or set one that the user has left open."""
        if OPTIONS[option].kind != "list":
            if self.given.values(option):
                return
            self.withdraw(option)
        if value not in self.options.values(option):
            self.conclusions.append(Conclusion(option, value, one_line(evidence)))

    def withdraw(self, option: str, value: str | None = None) -> None:
        gone = [one for one in self.concluded(option) if value in (None, one.value)]
        self.conclusions = [one for one in self.conclusions if one not in gone]

    def concluded(self, option: str) -> list[Conclusion]:
        return [one for one in self.conclusions if one.option == option]
