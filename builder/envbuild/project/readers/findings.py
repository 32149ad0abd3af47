"""What a dependency file says, in one form for every kind of file, with the line that said it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from envbuild.errors import BadInput
from envbuild.model.location import Location, Note
from envbuild.model.lock_spec import LocalPackage
from envbuild.project.readers.file_cache import FileCache
from envbuild.util.redact import redact

MAX_ENTRIES = 5000


@dataclass(frozen=True)
class Dependency:
    """One thing that is asked for. Python and `cudatoolkit` are entries too."""

    location: Location
    name: str
    """Normalised, and empty for a bare address."""
    versions: str = ""
    extras: tuple[str, ...] = ()
    url: str | None = None
    marker: str | None = None
    variant: str = ""
    """What tells builds of one version apart: a local version, conda's build string, or an index's address."""
    hashes: tuple[str, ...] = ()
    constraint: bool = False
    conda: bool = False
    typed: bool = False
    """From `--with`, which replaces whatever the files say about the package."""
    origin: str | None = None
    """Why it comes from the index, when the line says otherwise."""
    quiet: bool = False
    """It only says more about another entry, so it is not missed where its marker rules it out."""
    channel: str = ""
    """The conda channel that the line names, such as `nvidia/label/cuda-11.8.0`."""
    first_reading: str | None = None
    """Its versions as the first release read them, if that differs. That release's locks are judged by these too."""
    owner: str = ""
    """The project's own package that requires it, if one does."""

    @property
    def requirement(self) -> str:
        """It as PEP 508 text, without the marker."""
        named = self.name + (f"[{','.join(self.extras)}]" if self.extras else "")
        if not self.url:
            return named + self.versions
        return f"{named} @ {self.url}" if named else self.url


class LocalDependency(NamedTuple):
    """One of the project's own packages, and the line that asks for it."""

    entry: Dependency
    package: LocalPackage


@dataclass
class DependencyFiles:
    """All that some dependency files say."""

    entries: list[Dependency] = field(default_factory=list)
    paths: list[Dependency] = field(default_factory=list)
    """The lines that name a directory, which is their `url`. One that has none names a member of the workspace."""
    local_packages: list[LocalDependency] = field(default_factory=list)
    """The packages that those paths lead to."""
    indexes: dict[str, Location] = field(default_factory=dict)
    first_indexes: list[str] = field(default_factory=list)
    """The indexes that the file's own tool would ask before PyPI, or in its place."""
    index_pins: list[Dependency] = field(default_factory=list)
    """Packages that must come from one index, which is their `url`."""
    skipped_groups: list[str] = field(default_factory=list)
    """What to give -f for each optional group that was not taken, such as `pyproject.toml[test]`."""
    group_files: dict[str, str] = field(default_factory=dict)
    """For a file that is read through its tool's lock, that lock, to which its groups must be given."""
    debian: dict[str, Location] = field(default_factory=dict)
    """The system's packages that a script installs."""
    own_names: set[str] = field(default_factory=set)
    """The names under which the project itself would be installed."""
    left_out: list[Note] = field(default_factory=list)
    changed: list[Note] = field(default_factory=list)
    """Lines that were carried over, but not to the letter."""
    within: Path | None = None
    """The directory that a stranger's files may not lead out of."""
    file_cache: FileCache = field(default_factory=FileCache, compare=False, repr=False)
    """The cache through which the files are read."""

    def check_within(self, path: Path) -> None:
        """Refuse a file before it is opened, since an error would quote its lines."""
        if self.within and not path.resolve().is_relative_to(self.within.resolve()):
            raise BadInput("It includes a file from outside this directory. If you trust it, give it with -f.")

    def add(self, entry: Dependency) -> None:
        self._count(entry.location)
        self.entries.append(entry)

    def add_path(self, entry: Dependency, path: str | None) -> None:
        self._count(entry.location)
        self.paths.append(replace(entry, url=path))

    def leave_out(self, location: Location, reason: str) -> None:
        self._count(location)
        self.left_out.append(Note(location, reason))

    def change(self, location: Location, reason: str) -> None:
        self._count(location)
        self.changed.append(Note(location, reason))

    def skip_group(self, location: Location, group: str) -> None:
        argument = f"{self.group_files.get(location.file, location.file)}[{group}]"
        self.skipped_groups.append(argument)
        self.leave_out(location, f'it is an optional group; -f "{argument}" takes it')

    def add_index(self, location: Location, url: str, *, first: bool = False) -> None:
        if not _is_plain_address(url):
            self.leave_out(location, "an index must be a plain http or https URL, the same on every machine")
            return
        self._count(location)
        address = self.address(location, url).rstrip("/")
        self.indexes.setdefault(address, location)
        is_pypi_of_old = ".python.org/" in f"{address}/"  # what pipenv wrote into every Pipfile until 2018
        if first and not is_pypi_of_old and address not in self.first_indexes:
            self.first_indexes.append(address)

    def pin_to_index(self, entry: Dependency, url: str) -> None:
        """Record that only this index may supply a package. On PyPI its name may be a stranger's."""
        if not _is_plain_address(url):
            raise BadInput.at(
                entry.location,
                f"{entry.name} must come from an index whose URL is not plain http or https. Write the URL "
                "out, and put its credentials in ~/.netrc.",
            )
        self.index_pins.append(Dependency(entry.location, entry.name, url=redact(url).rstrip("/"), marker=entry.marker))

    def address(self, location: Location, url: str) -> str:
        """Return an address as it may be stored, and note it if that is not as it was written."""
        clean = redact(url)
        if clean != url:
            self.change(location, "its login or token is not kept; put it in ~/.netrc")
        return clean

    def as_first_read(self) -> "DependencyFiles":
        entries = [
            one if one.first_reading is None else replace(one, versions=one.first_reading) for one in self.entries
        ]
        return replace(self, entries=entries)

    @property
    def count(self) -> int:
        """The number of things that the files have said so far."""
        return sum(map(len, (self.entries, self.paths, self.indexes, self.debian, self.left_out, self.changed)))

    def _count(self, location: Location) -> None:
        if self.count >= MAX_ENTRIES:
            raise BadInput.at(
                location, f"there are over {MAX_ENTRIES} entries by here. Check that this is a dependency file."
            )


def _is_plain_address(url: str) -> bool:
    return url.startswith(("https://", "http://")) and "$" not in redact(url)
