"""All that a repository says of its environment, before anything is weighed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from builder.frameworks import importable
from builder.matrix import Matrix
from builder.place import Place
from builder.survey.code import Code
from builder.survey.documents import Documents, read_documents
from builder.survey.entry_points import EntryPoint
from builder.survey.history import Written, when_written
from builder.survey.source import Source
from builder.survey.tables import Api, tables
from builder.survey.tree import MOST_SOURCES, Tree, walk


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
    def apis(self) -> dict[Api, list[Place]]:
        """The APIs of some releases only that the code relies on, each with its first use in every file."""
        found: dict[Api, dict[str, Place]] = {}
        for name, place in self.code.uses(self.code.core):
            for api in tables().apis_of(name):
                found.setdefault(api, {}).setdefault(place.file, place)
        return {
            api: sorted(places.values(), key=lambda place: not self.is_main(place)) for api, places in found.items()
        }

    def is_main(self, place: Place) -> bool:
        return Path(place.file) in self.code.main


def gather(folder: Path, matrix: Matrix, most_sources: int = MOST_SOURCES) -> Evidence:
    """Read a directory, with no cache. None of its code is run."""
    return read_tree(walk(folder, most_sources), matrix)


def read_tree(
    tree: Tree, matrix: Matrix, command: Sequence[EntryPoint] = (), scanned: Mapping[Path, Source] | None = None
) -> Evidence:
    """`command` is what the user's command starts. `scanned` holds the files that need not be read again."""
    documents = read_documents(tree)
    frameworks = [name for module, profile in importable().items() for name in (module, *profile.companions)]
    well_known = [*frameworks, *matrix.packages.providers]
    return Evidence(tree, documents, Code(tree, documents.entry_points, well_known, command, scanned))
