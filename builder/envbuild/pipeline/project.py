"""The result of the load stage: what the user asked for, and where it came from."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from envbuild.errors import BadInput
from envbuild.model.application import Application
from envbuild.model.options import Options
from envbuild.services import Services

if TYPE_CHECKING:
    from envbuild.detection import Detection
    from envbuild.detection.scanner import ProjectScanner
    from envbuild.project.readers.findings import DependencyFiles
    from envbuild.project.readers.project_file import ProjectFile

NO_DIRECTORY = Path(Path(__file__).anchor)
"""The directory of options that the Python API was given without one. It has no parents to search for a project."""


def anchored(path: str | PathLike[str], directory: Path) -> Path:
    """Join a caller's path to the directory that it starts from. Without a directory, the path must be absolute."""
    if directory == NO_DIRECTORY and not Path(path).is_absolute():
        raise BadInput(f"{path} is a relative path. Give `load` the directory that it starts from.")
    return directory / path


class FromOptions:
    """The options name the frameworks or dependency files themselves, as in `envbuild make tf==2.9`."""


class FromProjectFile(NamedTuple):
    """The options come from envbuild.yaml, and the project keeps its lock beside that file."""

    file: "ProjectFile"
    has_overrides: bool
    """Whether other options change the environment that the file asks for."""


class FromLockFile(NamedTuple):
    """The user gave a lock to use as it is. Any other options only have to be satisfied by that lock."""

    path: Path
    file: "ProjectFile | None" = None
    """The project file, if the user named one as well."""


class FromDetection(NamedTuple):
    """The directory has no project file, so the options were detected from its code and documents."""

    detection: "Detection"
    is_new: bool
    """Whether the detection has just been made, rather than read from the cache."""


Origin = FromOptions | FromProjectFile | FromLockFile | FromDetection


@dataclass(frozen=True, kw_only=True)
class Project:
    """A project's options and dependency files, after they have been read and checked. `load` returns one."""

    options: Options
    """The complete options, including those from envbuild.yaml or from detection."""
    root: Path
    """The directory that the paths of local packages and copied files start from."""
    origin: Origin = field(default_factory=FromOptions)
    application: Application | None = None
    """The files, command and variables to add on top of the environment, if there are any."""
    dependencies: "DependencyFiles | None" = field(default=None, repr=False)
    """The contents of the dependency files, or None if the options name only frameworks."""
    scanner: "ProjectScanner | None" = field(default=None, repr=False)
    """The reader of the project's code and of the command that will run in it, if loading needed one."""
    services: Services = field(repr=False)

    @property
    def file(self) -> "ProjectFile | None":
        """The project's envbuild.yaml, if the options came from one."""
        return self.origin.file if isinstance(self.origin, FromProjectFile | FromLockFile) else None

    @property
    def lock_path(self) -> Path | None:
        """The project's own lock file. It is None if the options or the matrix differ from the project file's."""
        origin = self.origin
        if not isinstance(origin, FromProjectFile) or origin.has_overrides:
            return None
        return origin.file.lock_path if self.options.matrix == origin.file.options.matrix else None

    def path(self, given: str | PathLike[str]) -> Path:
        """Return a path that the caller gave, starting from the directory that the project was loaded in."""
        return anchored(given, self.options.directory)

    @property
    def has_code(self) -> bool:
        """Whether `root` holds code that the image must be able to run."""
        return isinstance(self.origin, FromProjectFile | FromDetection)
