"""All that a repository says of its environment, before anything is weighed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from envbuild.detection.code import Code
from envbuild.detection.documents import Documents, read_documents
from envbuild.detection.entry_points import EntryPoint
from envbuild.detection.history import Written, when_written
from envbuild.detection.source import ScannedFile
from envbuild.detection.tables import Api, tables
from envbuild.detection.tree import MOST_SOURCES, Tree, walk
from envbuild.frameworks import importable
from envbuild.matrix import Matrix
from envbuild.model.location import Location


@dataclass(frozen=True)
class Evidence:
    tree: Tree
    documents: Documents
    code: Code

    @cached_property
    def written(self) -> Written | None:
        lines = sum(self.code.source(path).lines for path in self.tree.sources if path.suffix == ".py")
        return when_written(self.tree, lines, self.documents.cited)

    @cached_property
    def apis(self) -> dict[Api, list[Location]]:
        """The APIs of some releases only that the code relies on, each with its first use in every file."""
        found: dict[Api, dict[str, Location]] = {}
        for name, location in self.code.uses(self.code.core):
            for api in tables().apis_of(name):
                found.setdefault(api, {}).setdefault(location.file, location)
        return {
            api: sorted(locations.values(), key=lambda location: not self.is_main(location))
            for api, locations in found.items()
        }

    def is_main(self, location: Location) -> bool:
        return Path(location.file) in self.code.main


def gather(directory: Path, matrix: Matrix, most_sources: int = MOST_SOURCES) -> Evidence:
    """Read a directory, with no cache. None of its code is run."""
    return read_tree(walk(directory, most_sources), matrix)


def read_tree(
    tree: Tree, matrix: Matrix, command: Sequence[EntryPoint] = (), scanned: Mapping[Path, ScannedFile] | None = None
) -> Evidence:
    """`command` is what the user's command starts. `scanned` holds the files that need not be read again."""
    documents = read_documents(tree)
    frameworks = [name for module, profile in importable().items() for name in (module, *profile.companions)]
    well_known = [*frameworks, *matrix.packages.providers]
    return Evidence(tree, documents, Code(tree, documents.entry_points, well_known, command, scanned))
