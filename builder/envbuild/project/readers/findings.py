"""The contents of dependency files, in one form for every file format, with the line that each item came from."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from envbuild.errors import BadInput
from envbuild.model.location import Location, Note
from envbuild.model.lock_spec import LocalPackage
from envbuild.model.options import Options
from envbuild.model.platform import Platform
from envbuild.project.readers.file_cache import FileCache
from envbuild.util.redact import redact

MAX_ENTRIES = 5000


@dataclass(frozen=True)
class Dependency:
    """One requirement or constraint. A file's Python version and conda's `cudatoolkit` are represented this way too."""

    location: Location
    name: str
    """The normalised package name. It is empty for a URL that has no name."""
    versions: str = ""
    extras: tuple[str, ...] = ()
    url: str | None = None
    marker: str | None = None
    variant: str = ""
    """Text that identifies a build of the version: a local version, a conda build string or an index URL."""
    hashes: tuple[str, ...] = ()
    constraint: bool = False
    conda: bool = False
    typed: bool = False
    """Whether the requirement comes from `--with` or `--also`, and so overrides the files' lines for its package."""
    origin: str | None = None
    """A note for the user on why the package is taken from the index in a different form than the line asks for."""
    quiet: bool = False
    """Whether this only adds detail to another entry, so that no note is shown if its marker excludes it."""
    channel: str = ""
    """The conda channel that the line names, such as `nvidia/label/cuda-11.8.0`."""
    owner: str = ""
    """The name of the local package that has this requirement, if any."""

    @property
    def requirement(self) -> str:
        """The requirement as PEP 508 text, without its marker."""
        named = self.name + (f"[{','.join(self.extras)}]" if self.extras else "")
        if not self.url:
            return named + self.versions
        return f"{named} @ {self.url}" if named else self.url


class LocalDependency(NamedTuple):
    """A local package, and the line that requires it."""

    entry: Dependency
    package: LocalPackage


@dataclass
class DependencyFiles:
    """Everything that was read from a set of dependency files."""

    entries: list[Dependency] = field(default_factory=list)
    paths: list[Dependency] = field(default_factory=list)
    """The lines that name a local directory, with its path as `url`. With no `url`, a line names a workspace member."""
    local_packages: list[LocalDependency] = field(default_factory=list)
    """The packages that were found in the directories of `paths`."""
    indexes: dict[str, Location] = field(default_factory=dict)
    """Each index URL that the files name, with the first line that names it."""
    first_indexes: list[str] = field(default_factory=list)
    """The indexes that the file's tool (such as pip or Poetry) would search before PyPI, or instead of it."""
    index_pins: list[Dependency] = field(default_factory=list)
    """The packages that must come from a particular index. Each entry's `url` is that index."""
    skipped_groups: list[str] = field(default_factory=list)
    """For each optional group that was skipped, the `-f` argument that selects it, such as `pyproject.toml[test]`."""
    group_files: dict[str, str] = field(default_factory=dict)
    """Maps a pyproject.toml to the lock file through which it was read. Its groups are selected as `uv.lock[test]`."""
    debian: dict[str, Location] = field(default_factory=dict)
    """The Debian packages that a Dockerfile or script installs."""
    own_names: set[str] = field(default_factory=set)
    """The package names that the project declares for itself."""
    left_out: list[Note] = field(default_factory=list)
    """The lines that were ignored, each with the reason."""
    changed: list[Note] = field(default_factory=list)
    """The lines that were used in a modified form, each with the reason."""
    within: Path | None = None
    """If set, the files are untrusted and may not include any file outside this directory."""
    file_cache: FileCache = field(default_factory=FileCache, compare=False, repr=False)
    """The cache through which the files are read."""
    platform: Platform = Options.platform
    """The platform for which wheel names and environment markers are judged."""

    def empty_copy(self) -> "DependencyFiles":
        """Return an empty collection with the same settings, for reading part of a file separately."""
        return DependencyFiles(within=self.within, file_cache=self.file_cache, platform=self.platform)

    def check_within(self, path: Path) -> None:
        """Raise BadInput if a file is outside `within`. Call this before opening the file, since errors quote it."""
        if self.within and not path.resolve().is_relative_to(self.within.resolve()):
            raise BadInput(
                "The file includes another file from outside this directory. If you trust the file, pass it with -f."
            )

    def add(self, entry: Dependency) -> None:
        self._check_limit(entry.location)
        self.entries.append(entry)

    def add_path(self, entry: Dependency, path: str | None) -> None:
        self._check_limit(entry.location)
        self.paths.append(replace(entry, url=path))

    def leave_out(self, location: Location, reason: str) -> None:
        self._check_limit(location)
        self.left_out.append(Note(location, reason))

    def change(self, location: Location, reason: str) -> None:
        self._check_limit(location)
        self.changed.append(Note(location, reason))

    def skip_group(self, location: Location, group: str) -> None:
        argument = f"{self.group_files.get(location.file, location.file)}[{group}]"
        self.skipped_groups.append(argument)
        self.leave_out(location, f'this optional group is not selected; select it with -f "{argument}"')

    def add_index(self, location: Location, url: str, *, first: bool = False) -> None:
        if not _is_plain_url(url):
            self.leave_out(
                location,
                "an index must be a plain http or https URL with no variables, so that it is the same on every machine",
            )
            return
        self._check_limit(location)
        address = self.address(location, url).rstrip("/")
        self.indexes.setdefault(address, location)
        is_old_pypi_url = ".python.org/" in f"{address}/"  # what pipenv wrote into every Pipfile until 2018
        if first and not is_old_pypi_url and address not in self.first_indexes:
            self.first_indexes.append(address)

    def pin_to_index(self, entry: Dependency, url: str) -> None:
        """Record that only this index may supply a package, since PyPI may have an unrelated one of that name."""
        if not _is_plain_url(url):
            raise BadInput.at(
                entry.location,
                f"{entry.name} must come from an index whose URL is not plain http or https. Write the URL "
                "out, and put its credentials in ~/.netrc.",
            )
        self.index_pins.append(Dependency(entry.location, entry.name, url=redact(url).rstrip("/"), marker=entry.marker))

    def address(self, location: Location, url: str) -> str:
        """Return a URL without its credentials, so that it can be stored. Add a note if any were removed."""
        clean = redact(url)
        if clean != url:
            self.change(location, "the credentials in this URL are not stored in the lock; put them in ~/.netrc")
        return clean

    @property
    def count(self) -> int:
        """The number of requirements, indexes and notes that have been read so far."""
        return sum(map(len, (self.entries, self.paths, self.indexes, self.debian, self.left_out, self.changed)))

    def _check_limit(self, location: Location) -> None:
        if self.count >= MAX_ENTRIES:
            raise BadInput.at(
                location, f"there are over {MAX_ENTRIES} entries up to this line. Check that this is a dependency file."
            )


def _is_plain_url(url: str) -> bool:
    return url.startswith(("https://", "http://")) and "$" not in redact(url)
