"""The project's files as tar archives in the cache."""

import tarfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from envbuild.cache import tars
from envbuild.model import labels
from envbuild.model.application import ApplicationLayer
from envbuild.model.lock import Code
from envbuild.project.files.kinds import stays_inside
from envbuild.project.files.modes import FileModes


@dataclass(frozen=True)
class Archives:
    """The part of an image that comes from the project's directory. No lock contains it."""

    packages: Code = field(default_factory=dict)
    """The source archive of each local package."""
    left_out: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each local package, the paths that its archive omits, each with the reason."""
    application: ApplicationLayer | None = None

    @property
    def label(self) -> str | None:
        """The value of the `envbuild.code` label of an image that contains these archives."""
        if self.application:
            return self.application.digest
        return labels.code_label(self.packages) if self.packages else None

    def without_application(self) -> "Archives":
        return replace(self, application=None)


NO_ARCHIVES = Archives()


def members(
    directory: Path, files: Iterable[PurePosixPath], prefix: str, *, keep_links: bool = False
) -> Iterator[tars.Member]:
    """Yield a tar member for each file. A link that leaves the directory becomes its target, unless `keep_links`."""
    modes = FileModes(directory)
    for file in files:
        path, info = directory / file, tarfile.TarInfo(f"{prefix}/{file}")
        if path.is_symlink() and (keep_links or stays_inside(path, directory)):
            info.type, info.linkname = tarfile.SYMTYPE, path.readlink().as_posix()
            yield info, None
            continue
        with path.open("rb") as content:
            info.size, info.mode = path.stat().st_size, modes.of(file)
            yield info, content
