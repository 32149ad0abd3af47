"""Putting the sources of a project's own packages into the store."""

import tarfile
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from envbuild.cache import tars
from envbuild.cache.content import Cache
from envbuild.model.lock import LockedFile
from envbuild.pipeline.goal import Goal
from envbuild.project.files.kinds import stays_inside
from envbuild.project.files.modes import FileModes
from envbuild.util.reporter import SILENT, Reporter

if TYPE_CHECKING:
    from envbuild.project.files.listing import FileSelection, ProjectFiles, Reason
    from envbuild.project.files.report import LeftOutReport


class LocalSource(NamedTuple):
    """The files of one of the project's own packages."""

    name: str
    top: Path
    files: Sequence[PurePosixPath]
    left_out: Mapping[PurePosixPath, "Reason"]
    forced: Collection[PurePosixPath]
    """The files that are included whatever .dockerignore says."""

    def optional_files(self) -> list[Path]:
        """Return the files that cannot plausibly reach the package's wheel."""
        from envbuild.project.files.installable import installable_files

        needed = installable_files(self.top, self.name, self.files).union(self.forced)
        return [self.top / file for file in self.files if file not in needed]

    def without_secrets(self, paths: Container[Path]) -> "LocalSource":
        secrets: dict[PurePosixPath, Reason] = {file: "secret" for file in self.files if self.top / file in paths}
        files = [file for file in self.files if file not in secrets]
        return self._replace(files=files, left_out={**self.left_out, **secrets})

    def stored(self, cache: Cache) -> LockedFile:
        """Put the files into the cache as one archive, and return that archive."""
        path = cache.put(tars.write(members(self.top, self.files, "code")))
        return LockedFile(self.name, "0", "project", "code.tar", size=path.stat().st_size, sha256=path.name)


def with_code(
    goal: Goal,
    cache: Cache,
    reporter: Reporter = SILENT,
    *,
    live: bool = False,
    sources: Sequence[LocalSource] | None = None,
) -> Goal:
    """Return the goal with the current sources of its local packages.

    `live` means that the image is only for `run`. `sources` is the result of `own_sources`, if the caller has it.
    """
    if not (sources := sources or local_sources(goal, live=live)):
        return goal
    from envbuild.project.files.report import LeftOutReport

    sources = without_credentials(goal, sources, cache, live=live)
    return with_sources(goal, sources, cache, LeftOutReport(reporter))


def local_sources(goal: Goal, project: "ProjectFiles | None" = None, *, live: bool = False) -> list[LocalSource]:
    """List the files of each local package. `project` is the listing to select from, if the caller has one."""
    if not (directories := goal.local_directories):
        return []
    from envbuild.project.files.listing import ProjectFiles, Purpose  # slow to load, and few projects need them
    from envbuild.project.files.package import select_package

    project = project or ProjectFiles(goal.root, Purpose.SHIP, goal.allowed_secrets)
    sources = []
    for name, directory in directories.items():
        selection = select_package(project, directory, directories.values(), shipped=not live)
        top = (goal.root / directory).resolve()
        sources.append(LocalSource(name, top, list(selection.sizes), selection.left_out, selection.forced))
    if not live:
        _refuse_lfs_pointers(project.root, sources)
    return sources


def _refuse_lfs_pointers(root: Path, sources: Sequence[LocalSource]) -> None:
    """A pointer that cannot reach a wheel, such as a picture of the docs, does no harm."""
    from envbuild.project.files.incomplete import is_lfs_pointer, refuse_lfs_pointers

    for source in sources:
        if pointers := {path for file in source.files if is_lfs_pointer(path := source.top / file)}:
            refuse_lfs_pointers(root, pointers.difference(source.optional_files()))


def without_credentials(
    goal: Goal,
    sources: Sequence[LocalSource],
    cache: Cache,
    copied: "FileSelection | None" = None,
    *,
    live: bool = False,
) -> list[LocalSource]:
    """Return the sources without the files that hold a credential and cannot reach a wheel.

    Raise BadInput if any other file of theirs, or a `copied` file, holds one. A `live` image is never shipped, so it is
    not refused. It leaves out the same files, so that `run` can use a published image.
    """
    from envbuild.pipeline.scanning import credentials_error, find_credentials

    root = goal.root.resolve()
    copies = {root / file for file in copied.sizes} if copied else set()
    files = [path for path in copies if not path.is_symlink()]
    for source in sources:
        paths = source.optional_files() if live else (source.top / file for file in source.files)
        files += [path for path in paths if not (path.is_symlink() and stays_inside(path, source.top))]
    found = find_credentials(root, files, goal.allowed_secrets, cache, group="live" if live else "shipped")
    if not found:
        return list(sources)
    optional = {path for source in sources for path in source.optional_files()} - copies
    if needed := {path: findings for path, findings in found.items() if path not in optional}:
        forced = {source.top / file for source in sources for file in source.forced}
        forced.update(root / file for file in (copied.forced if copied else ()))
        raise credentials_error(root, needed, forced)
    return [source.without_secrets(found) for source in sources]


def with_sources(goal: Goal, sources: Sequence[LocalSource], cache: Cache, report: "LeftOutReport") -> Goal:
    """Store the sources, finish the report with what they leave out, and return the goal with them."""
    for source in sources:
        report.show(f"Not in the package {source.name}", source.top, source.left_out)
    report.finish()
    return replace(
        goal,
        code={source.name: source.stored(cache) for source in sources},
        code_left_out={source.name: {str(file): why for file, why in source.left_out.items()} for source in sources},
    )


def members(
    top: Path, files: Iterable[PurePosixPath], location: str, *, keep_links: bool = False
) -> Iterator[tars.Member]:
    """Yield files of a directory for a tar file. A link out of it becomes its target, unless `keep_links`."""
    modes = FileModes(top)
    for file in files:
        path, info = top / file, tarfile.TarInfo(f"{location}/{file}")
        if path.is_symlink() and (keep_links or stays_inside(path, top)):
            info.type, info.linkname = tarfile.SYMTYPE, path.readlink().as_posix()
            yield info, None
            continue
        with path.open("rb") as content:
            info.size, info.mode = path.stat().st_size, modes.of(file)
            yield info, content
