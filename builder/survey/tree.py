"""The files of a repository that are worth reading."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from builder.checkout.kinds import ENVIRONMENT_MARKS
from builder.errors import BadInput

MOST_SOURCES = 20_000
_MOST_ENTRIES = 300_000
_DATA_ENTRIES = 2000
"""A folder with this many entries and no Python among them holds data."""
_NOT_THE_PROJECTS = {
    "__pycache__",
    "node_modules",
    "site-packages",
    "dist-packages",
    "build",
    "dist",
    "wandb",
    "mlruns",
}
_ASIDE = {
    *("test", "tests", "testing", "doc", "docs", "example", "examples", "notebooks", "tutorials", "benchmarks"),
    *("third_party", "thirdparty", "third-party", "3rdparty", "vendor", "external", "contrib", "legacy", "deprecated"),
}


@dataclass
class Tree:
    """Its paths start with `root`, as that was given."""

    root: Path
    sources: list[Path] = field(default_factory=list)
    """Scripts and notebooks."""
    shallow: list[Path] = field(default_factory=list)
    """Every file at most two folders down."""
    extensions: set[str] = field(default_factory=set)
    """The modules that it compiles."""

    @property
    def has_only_notebooks(self) -> bool:
        return all(path.suffix == ".ipynb" or self.is_aside(path) for path in self.sources)

    def parts(self, path: Path) -> tuple[str, ...]:
        return path.parts[len(self.root.parts) :]

    def is_aside(self, path: Path) -> bool:
        """Whether a file is a test, an example or another project's, and so says little of what the job needs."""
        *folders, name = (part.lower() for part in self.parts(path))
        is_test = name.startswith("test_") and name.endswith(".py") and bool(folders)
        return (
            is_test
            or name.endswith("_test.py")
            or name in ("setup.py", "conftest.py")
            or not _ASIDE.isdisjoint(folders)
        )

    def holds(self, path: Path) -> bool:
        """Whether a file is inside it, whatever links lead there."""
        return path.resolve().is_relative_to(self.root.resolve())


def walk(root: Path, most_sources: int = MOST_SOURCES, *, top_only: bool = False) -> Tree:
    """List a folder, less its data, virtual environments, hidden folders and links to other places."""
    tree, entries = Tree(root), 0
    for folder, folders, names in os.walk(root):
        here = Path(folder)
        sources = sorted(name for name in names if name.endswith((".py", ".ipynb")))
        entries += len(folders) + min(len(names), _DATA_ENTRIES)
        is_data = not sources and len(folders) + len(names) > _DATA_ENTRIES
        if here != root and (is_data or not ENVIRONMENT_MARKS.isdisjoint([*folders, *names])):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not top_only and _is_the_projects(here, name))
        tree.sources += [here / name for name in sources if _is_plain_file(here / name, tree)]
        tree.extensions.update(name.partition(".")[0] for name in names if name.endswith((".pyx", ".so")))
        if len(tree.parts(here)) <= 2 and len(names) <= _DATA_ENTRIES:
            tree.shallow += [here / name for name in sorted(names) if _is_plain_file(here / name, tree)]
        if len(tree.sources) > most_sources or entries > _MOST_ENTRIES:
            raise BadInput(
                f"{root.resolve()} has over {most_sources} Python files or {_MOST_ENTRIES} others, so it is not one "
                "project. Go into the project's own directory, or name a framework or a file."
            )
    return tree


def _is_the_projects(folder: Path, name: str) -> bool:
    if name.startswith(".") or name.endswith(".egg-info"):
        return False
    return name not in _NOT_THE_PROJECTS or (folder / "__init__.py").exists()


def _is_plain_file(path: Path, tree: Tree) -> bool:
    with suppress(OSError):
        return path.is_file() and (not path.is_symlink() or tree.holds(path))
    return False
