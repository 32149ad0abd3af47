"""Everything that a repository reveals about its environment, gathered before any conclusion is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from envbuild.detection.code import ProjectCode
from envbuild.detection.documents import Documents, read_documents
from envbuild.detection.entry_points import EntryPoint
from envbuild.detection.file_scan import ScannedFile
from envbuild.detection.history import CodeDate, date_of_code
from envbuild.detection.tables import VersionedApi, tables
from envbuild.detection.tree import MAX_SOURCES, SourceTree, walk
from envbuild.frameworks import importable
from envbuild.matrix import Matrix
from envbuild.model.location import Location
from envbuild.project.readers.file_cache import FileCache


@dataclass(frozen=True)
class Evidence:
    tree: SourceTree
    documents: Documents
    code: ProjectCode

    @cached_property
    def written(self) -> CodeDate | None:
        """The estimated date on which the code was written, or None if nothing indicates one."""
        lines = sum(self.code.source(path).lines for path in self.tree.sources if path.suffix == ".py")
        return date_of_code(self.tree, lines, self.documents.cited)

    @cached_property
    def apis(self) -> dict[VersionedApi, list[Location]]:
        """The version-specific APIs that the code uses, each with its first use in every file, main files first."""
        found: dict[VersionedApi, dict[str, Location]] = {}
        for name, location in self.code.uses(self.code.core):
            for api in tables().apis_of(name):
                found.setdefault(api, {}).setdefault(location.file, location)
        return {
            api: sorted(locations.values(), key=lambda location: not self.is_main(location))
            for api, locations in found.items()
        }

    def is_main(self, location: Location) -> bool:
        return Path(location.file) in self.code.main


def gather(
    directory: Path, matrix: Matrix, max_sources: int = MAX_SOURCES, file_cache: FileCache | None = None
) -> Evidence:
    """Gather the evidence in a directory, without using the cache and without running any of its code."""
    return read_tree(walk(directory, max_sources, file_cache=file_cache), matrix)


def read_tree(
    tree: SourceTree,
    matrix: Matrix,
    command: Sequence[EntryPoint] = (),
    scanned: Mapping[Path, ScannedFile] | None = None,
) -> Evidence:
    """Gather the evidence in a listed directory.

    `command` holds the entry points of the user's command. The files in `scanned` are not read again.
    """
    documents = read_documents(tree)
    frameworks = [name for module, profile in importable().items() for name in (module, *profile.companions)]
    well_known = [*frameworks, *matrix.packages.providers]
    return Evidence(tree, documents, ProjectCode(tree, documents.entry_points, well_known, command, scanned))
