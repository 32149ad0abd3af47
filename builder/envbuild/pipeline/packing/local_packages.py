"""Selecting and packing the source files of the project's local packages."""

from collections.abc import Collection, Container, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from envbuild.cache import tars
from envbuild.cache.content import Cache
from envbuild.model.lock import LockedFile
from envbuild.pipeline.packing.archives import Archives, members
from envbuild.pipeline.project import Project
from envbuild.pipeline.resolution import Resolution
from envbuild.project.files.incomplete import is_lfs_pointer, reject_lfs_pointers
from envbuild.project.files.kinds import stays_inside
from envbuild.project.files.listing import ExclusionReason, FileSelection, ProjectFiles, Purpose
from envbuild.project.files.package import select_package
from envbuild.project.files.report import LeftOutReport
from envbuild.util.reporter import Reporter


class LocalSource(NamedTuple):
    """The files of one local package."""

    name: str
    directory: Path
    files: Sequence[PurePosixPath]
    left_out: Mapping[PurePosixPath, ExclusionReason]
    forced: Collection[PurePosixPath]
    """The files that are included even if .dockerignore excludes them."""

    def optional_files(self) -> list[Path]:
        """Return the files that the package's wheel is very unlikely to contain."""
        from envbuild.project.files.installable import installable_files

        needed = installable_files(self.directory, self.name, self.files).union(self.forced)
        return [self.directory / file for file in self.files if file not in needed]

    def without_secrets(self, paths: Container[Path]) -> "LocalSource":
        secrets: dict[PurePosixPath, ExclusionReason] = {
            file: "secret" for file in self.files if self.directory / file in paths
        }
        files = [file for file in self.files if file not in secrets]
        return self._replace(files=files, left_out={**self.left_out, **secrets})

    def archive(self, cache: Cache) -> LockedFile:
        """Write the files to the cache as one tar archive."""
        path = cache.put(tars.write(members(self.directory, self.files, "code")))
        return LockedFile(self.name, "0", "project", "code.tar", size=path.stat().st_size, sha256=path.name)


def pack_local_packages(
    resolution: Resolution, reporter: Reporter, *, editable: bool, sources: Sequence[LocalSource] | None
) -> Archives:
    project = resolution.project
    sources = without_credentials(sources or local_sources(resolution, editable=editable), project, editable=editable)
    return archive_sources(sources, project.services.cache, LeftOutReport(reporter))


def local_sources(
    resolution: Resolution, listing: ProjectFiles | None = None, *, editable: bool = False
) -> list[LocalSource]:
    """List the files of each local package. `listing` is the project's file list, if the caller already has one."""
    project, directories = resolution.project, resolution.local_packages
    listing = listing or ProjectFiles(project.root, Purpose.SHIP, project.options.allowed_secrets)
    sources = []
    for name, directory in directories.items():
        selection = select_package(listing, directory, directories.values(), shipped=not editable)
        absolute = (project.root / directory).resolve()
        sources.append(LocalSource(name, absolute, list(selection.sizes), selection.left_out, selection.forced))
    if not editable:
        for source in sources:
            if pointers := {path for file in source.files if is_lfs_pointer(path := source.directory / file)}:
                # A Git LFS file that no wheel would contain, such as a picture in the docs, need not be fetched.
                reject_lfs_pointers(listing.root, pointers.difference(source.optional_files()))
    return sources


def without_credentials(
    sources: Sequence[LocalSource], project: Project, copied: FileSelection | None = None, *, editable: bool = False
) -> list[LocalSource]:
    """Drop the optional files that contain a credential, and raise BadInput if a required or copied file has one.

    An `editable` image is never shipped, so its required files are not scanned. It still drops the same optional
    files, so that `run` can use a published image.
    """
    from envbuild.pipeline.packing.credentials import credentials_error, find_credentials

    root = project.root.resolve()
    copies = {root / file for file in copied.sizes} if copied else set()
    files = [path for path in copies if not path.is_symlink()]
    for source in sources:
        paths = source.optional_files() if editable else (source.directory / file for file in source.files)
        files += [path for path in paths if not (path.is_symlink() and stays_inside(path, source.directory))]
    allowed, group = project.options.allowed_secrets, "editable" if editable else "shipped"
    found = find_credentials(root, files, allowed, project.services.cache, group=group)
    if not found:
        return list(sources)
    optional = {path for source in sources for path in source.optional_files()} - copies
    if required := {path: findings for path, findings in found.items() if path not in optional}:
        forced = {source.directory / file for source in sources for file in source.forced}
        forced.update(root / file for file in (copied.forced if copied else ()))
        raise credentials_error(root, required, forced)
    return [source.without_secrets(found) for source in sources]


def archive_sources(sources: Sequence[LocalSource], cache: Cache, report: LeftOutReport) -> Archives:
    """Write each package's archive, after completing the report with the files that the package omits."""
    for source in sources:
        report.show(f"Not in the package {source.name}", source.directory, source.left_out)
    report.finish()
    return Archives(
        packages={source.name: source.archive(cache) for source in sources},
        left_out={source.name: {str(file): why for file, why in source.left_out.items()} for source in sources},
    )
