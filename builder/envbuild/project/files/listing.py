"""Lists a project's files. Detection, local packages and `copy` all select from this one list."""

import copy
import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal, Self

from envbuild.project.files import kinds
from envbuild.project.files.ignore_rules import DockerIgnore, GitIgnore, Parts
from envbuild.util.credentials import is_allowed
from envbuild.util.credentials.files import START_BYTES, file_is_secret, file_suspicion, is_certificate
from envbuild.util.credentials.heuristics import Suspicion

FileKind = Literal["file", "directory", "link", "special"]
ExclusionReason = Literal["secret", "hidden", "link", "unreadable", "ignored", "dockerignore", "generated", "data"]
"""Why a file or directory is left out."""


class Purpose(Enum):
    """What the files are listed for. Each purpose excludes everything that the previous one does, and more."""

    DETECT = auto()
    """The files are only read, so hidden files such as .python-version are included."""
    BUILD = auto()
    """The files go into an image that stays on this machine, so hidden files and secrets are left out."""
    SHIP = auto()
    """The files go into an image that may be published, so .dockerignore applies too."""


@dataclass(frozen=True)
class ListedFile:
    """A file, directory or link of the project."""

    path: str
    parts: Parts
    kind: FileKind
    is_committed: bool
    in_package: bool
    """Whether the entry is inside a Python package, or below a directory named src."""

    @property
    def name(self) -> PurePosixPath:
        return PurePosixPath(*self.parts)

    @property
    def is_package_data(self) -> bool:
        return self.is_committed and self.in_package

    @cached_property
    def size(self) -> int:
        return os.lstat(self.path).st_size

    @cached_property
    def children(self) -> dict[str, os.DirEntry[str]]:
        """A directory's entries by name."""
        with os.scandir(self.path) as entries:
            return {entry.name: entry for entry in entries}


@dataclass
class FileSelection:
    """The files that an image or a build gets. Paths are relative to the project's or the package's directory."""

    sizes: dict[PurePosixPath, int] = field(default_factory=dict)
    left_out: dict[PurePosixPath, ExclusionReason] = field(default_factory=dict)
    named_secrets: list[PurePosixPath] = field(default_factory=list)
    """Secrets that are included only because `copy` names them."""
    forced: set[PurePosixPath] = field(default_factory=set)
    """The files that are included even if .dockerignore excludes them."""


class ProjectFiles:
    """Walks a project, and records in `left_out` why it skipped each entry."""

    def __init__(self, root: Path, purpose: Purpose, allowed_secrets: Collection[str] = ()) -> None:
        self.root = root.resolve()
        self.left_out: dict[Parts, ExclusionReason] = {}
        self._purpose, self._allowed = purpose, allowed_secrets
        self._git = GitIgnore(self.root)
        self._docker = DockerIgnore(self.root) if purpose is Purpose.SHIP else None
        self._top = ListedFile(str(self.root), (), "directory", is_committed=False, in_package=False)
        self._listed: dict[Parts, list[ListedFile]] = {}
        self._content_reasons: dict[Parts, ExclusionReason | None] = {}

    def view(self, *, shipped: bool = True) -> Self:
        """Return a copy with an empty `left_out`, for making another selection without reading the disk again.

        If `shipped` is false, the copy disregards .dockerignore.
        """
        view = copy.copy(self)
        view.left_out, view._docker = {}, self._docker if shipped else None
        return view

    @property
    def has_dockerignore(self) -> bool:
        return bool(self._docker) and ".dockerignore" in self._top.children

    def walk(
        self,
        start: ListedFile,
        skip: Callable[[ListedFile], bool] = lambda entry: False,
        *,
        lifted: Collection[ExclusionReason] = (),
    ) -> Iterator[ListedFile]:
        """Yield the files and links below a directory, each directory's files before its subdirectories.

        Entries for which `skip` returns true are dropped. `lifted` names the ignore files to disregard.
        """
        pending = [start]
        while pending:
            directories = []
            for entry in self._entries(pending.pop()):
                if reason := self.reason_for(entry, lifted=lifted):
                    self.left_out[entry.parts] = reason
                elif entry.kind == "special" or skip(entry):
                    continue
                elif entry.kind == "directory":
                    directories.append(entry)
                else:
                    yield entry
            pending += reversed(directories)

    def entries_along(self, path: Path) -> list[ListedFile]:
        """Return the entries from the project's directory down to an existing, resolved path inside it."""
        entries = [self._top]
        for name in path.relative_to(self.root).parts:
            parent = entries[-1]
            children = {child.parts[-1]: child for child in self._entries(parent)}
            # On Windows and macOS, the path may have been typed in another case.
            found = children.get(name) or next(
                child for child in children.values() if Path(child.path).samefile(Path(parent.path, name))
            )
            entries.append(found)
        return entries

    def reason_for(self, entry: ListedFile, *, lifted: Collection[ExclusionReason] = ()) -> ExclusionReason | None:
        """Return why an entry is left out, or None if it is included. Its parent directories are not checked."""
        name = entry.parts[-1]
        if kinds.has_generated_name(name, is_committed=entry.is_committed, is_package_data=entry.is_package_data):
            return "generated"
        for reason in self.ignore_reasons(entry):
            if reason not in lifted:
                return reason
        if entry.parts not in self._content_reasons:
            self._content_reasons[entry.parts] = self._content_reason(entry)
        return self._content_reasons[entry.parts]

    def _content_reason(self, entry: ListedFile) -> ExclusionReason | None:
        if entry.kind == "link":
            return None if kinds.stays_inside(Path(entry.path), self.root) else "link"
        try:
            return self._directory_reason(entry) if entry.kind == "directory" else self._file_reason(entry)
        except OSError:  # such as a file that a container wrote as root, or a path that is too long
            return "unreadable"

    def ignore_reasons(self, entry: ListedFile) -> Iterator[ExclusionReason]:
        """Yield a reason for each ignore file that excludes an entry."""
        is_directory = entry.kind == "directory"
        if self._git.ignores(entry.parts, is_directory=is_directory):
            yield "ignored"
        docker = self._docker
        if docker and docker.ignores(entry.parts) and not (is_directory and docker.may_keep_below(entry.parts)):
            yield "dockerignore"

    def is_secret(self, entry: ListedFile, start: bytes = b"") -> bool:
        """Return whether an entry looks like a secret, from its name and its first bytes (`start`)."""
        return _is_secret(entry, start) and not is_allowed("/".join(entry.parts), self._allowed)

    def _directory_reason(self, entry: ListedFile) -> ExclusionReason | None:
        if not os.access(entry.path, os.R_OK | os.X_OK):
            return "unreadable"
        if kinds.is_generated_directory(entry.children):
            return "generated"
        if self._purpose is not Purpose.DETECT and self.is_secret(entry):
            return "secret"
        return "hidden" if self._is_hidden(entry) else None

    def _file_reason(self, entry: ListedFile) -> ExclusionReason | None:
        if self._purpose is Purpose.DETECT or entry.kind == "special":
            return None
        if not os.access(entry.path, os.R_OK):
            return "unreadable"
        start = start_of(entry)
        if kinds.is_envbuild_output(start):
            return "generated"
        if self.is_secret(entry, start):
            return "secret"
        # An empty hidden file, such as .project-root, is only a marker and cannot hold a secret.
        return "hidden" if self._is_hidden(entry) and entry.size else None

    def _is_hidden(self, entry: ListedFile) -> bool:
        """Return whether an entry is left out for being hidden. Hidden files often hold credentials."""
        is_hidden = entry.parts[-1].startswith(".") and not entry.is_package_data
        return is_hidden and not is_allowed("/".join(entry.parts), self._allowed)

    def _entries(self, directory: ListedFile) -> list[ListedFile]:
        if directory.parts not in self._listed:
            self._git.enter(directory.parts, directory.children)
            children = sorted(directory.children.items())
            self._listed[directory.parts] = [self._entry(directory, child) for _, child in children]
        return self._listed[directory.parts]

    def _entry(self, parent: ListedFile, child: os.DirEntry[str]) -> ListedFile:
        parts = (*parent.parts, child.name)
        in_package = parent.in_package or (
            bool(parent.parts) and ("__init__.py" in parent.children or parent.parts[-1] == "src")
        )
        return ListedFile(
            child.path, parts, _kind_of(child), is_committed=self._git.tracks(parts), in_package=in_package
        )


def _kind_of(entry: os.DirEntry[str]) -> FileKind:
    if entry.is_symlink():
        return "link"
    if entry.is_dir():
        return "directory"
    return "file" if entry.is_file() else "special"


def start_of(entry: ListedFile) -> bytes:
    """Return the first bytes of a file, or nothing for source code, which is never left out for its content."""
    if entry.kind != "file" or kinds.CODE.fullmatch(entry.parts[-1]):
        return b""
    with open(entry.path, "rb") as file:  # noqa: PTH123  (pathlib doubles the time of a walk)
        return file.read(START_BYTES)


def _is_secret(entry: ListedFile, start: bytes) -> bool:
    name = entry.parts[-1]
    suspicion = file_suspicion(name)
    if suspicion is Suspicion.CERTAIN:
        return True
    if entry.kind == "directory":
        return suspicion is Suspicion.STRONG and not entry.is_package_data and not kinds.has_code(entry.children)
    # A suggestive name is enough, unless the user has committed the file as data: then its content decides.
    is_data = entry.is_committed if suspicion is Suspicion.WEAK else entry.is_package_data
    if suspicion is not Suspicion.NONE and not is_data and not is_certificate(start):
        return True
    if suspicion is Suspicion.NONE and entry.is_package_data:
        suspicion = file_suspicion(entry.parts[-2])
    is_worth_reading = bool(start) and (suspicion is not Suspicion.NONE or len(start) < START_BYTES)
    return is_worth_reading and file_is_secret(name, start, suspicion=suspicion)
