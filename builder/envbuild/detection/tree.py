"""Listing the files of a repository that detection should read."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath

from envbuild.errors import BadInput
from envbuild.project.files.listing import ExclusionReason, ListedFile, ProjectFiles, Purpose
from envbuild.project.readers.file_cache import FileCache

MAX_SOURCES = 20_000
_MAX_ENTRIES = 300_000
_DATA_ENTRIES = 2000
"""A directory with more entries than this, and no Python files, is assumed to hold a dataset."""
_SOURCE_SUFFIXES = (".py", ".ipynb")
_OUTPUT_DIRECTORIES = {"site-packages", "dist-packages", "build", "dist", "wandb", "mlruns"}
_AUXILIARY_DIRECTORIES = {
    *("test", "tests", "testing", "doc", "docs", "example", "examples", "notebooks", "tutorials", "benchmarks"),
    *("third_party", "thirdparty", "third-party", "3rdparty", "vendor", "external", "contrib", "legacy", "deprecated"),
}


@dataclass
class SourceTree:
    """The files of a repository that matter to detection. Each path starts with `root`, relative or absolute."""

    root: Path
    file_cache: FileCache = field(default_factory=FileCache, compare=False, repr=False)
    """The dependency files and documents that have been read so far."""
    sources: list[Path] = field(default_factory=list)
    """The Python files and notebooks."""
    shallow: list[Path] = field(default_factory=list)
    """The files of any kind that are at most two directories below the root."""
    extensions: set[str] = field(default_factory=set)
    """The names of the project's modules that are not scanned, because they are compiled or ignored by git."""
    left_out: dict[PurePosixPath, ExclusionReason] = field(default_factory=dict)
    """The files and directories that were skipped, each with the reason."""
    unread_code: dict[PurePosixPath, ExclusionReason] = field(default_factory=dict)
    """The entries of `left_out` that are Python files or notebooks, or directories that may contain some."""

    @property
    def has_only_notebooks(self) -> bool:
        return all(path.suffix == ".ipynb" or self.is_auxiliary(path) for path in self.sources)

    def parts(self, path: Path) -> tuple[str, ...]:
        """Return the components of a path, relative to the root."""
        return path.parts[len(self.root.parts) :]

    def is_auxiliary(self, path: Path) -> bool:
        """Return whether a file is a test, an example or vendored code, and so says little about what is needed."""
        *directories, name = (part.lower() for part in self.parts(path))
        is_test = name.startswith("test_") and name.endswith(".py") and bool(directories)
        return (
            is_test
            or name.endswith("_test.py")
            or name in ("setup.py", "conftest.py")
            or not _AUXILIARY_DIRECTORIES.isdisjoint(directories)
        )

    def holds(self, path: Path) -> bool:
        """Return whether a file is inside the project, after following links, and is not ignored by git."""
        if not (target := path.resolve()).is_relative_to(root := self.root.resolve()):
            return False
        name = PurePosixPath(target.relative_to(root).as_posix())
        return all(self.left_out.get(step) != "ignored" for step in (name, *name.parents))


def walk(
    root: Path,
    max_sources: int = MAX_SOURCES,
    *,
    top_only: bool = False,
    with_ignored: bool = False,
    file_cache: FileCache | None = None,
) -> SourceTree:
    """List a project's files, skipping datasets, build output and the output of experiment trackers."""
    tree = SourceTree(root, file_cache=file_cache or FileCache())
    project = ProjectFiles(root, Purpose.DETECT)
    count = 0

    def skip(entry: ListedFile) -> bool:
        nonlocal count
        if entry.kind != "directory" or top_only:
            return entry.kind == "directory"
        count += 1 + min(len(entry.children), _DATA_ENTRIES)
        if count > _MAX_ENTRIES:
            raise _not_one_project(root, f"{_MAX_ENTRIES} files")
        return _is_data_or_output(entry)

    lifted: list[ExclusionReason] = ["ignored"] if with_ignored else []
    for file in project.walk(project.entries_along(project.root)[0], skip, lifted=lifted):
        name = file.parts[-1]
        is_source, is_shallow = name.endswith(_SOURCE_SUFFIXES), len(file.parts) <= 3
        if name.endswith((".pyx", ".so")):
            tree.extensions.add(name.partition(".")[0])
        if not (is_source or is_shallow) or (file.kind == "link" and not os.path.isfile(file.path)):  # noqa: PTH113
            continue
        path = root.joinpath(*file.parts)
        tree.sources += [path] * is_source
        tree.shallow += [path] * is_shallow
        if len(tree.sources) > max_sources:
            raise _not_one_project(root, f"{max_sources} Python files")

    tree.left_out = {PurePosixPath(*parts): reason for parts, reason in project.left_out.items()}
    for left, reason in tree.left_out.items():
        if reason in ("generated", "hidden") or left.name.startswith("."):
            continue
        # A link may lead anywhere, so it is not followed.
        is_package = reason == "ignored" and not (root / left).is_symlink() and _has_modules(root / left)
        if is_package or reason == "unreadable" or left.suffix in _SOURCE_SUFFIXES:
            tree.unread_code[left] = reason
        if is_package or left.suffix in (".py", ".so"):
            tree.extensions.add(left.name.partition(".")[0])
    return tree


def _is_data_or_output(directory: ListedFile) -> bool:
    names = directory.children
    if directory.parts[-1].startswith(".") or (directory.parts[-1] in _OUTPUT_DIRECTORIES and not directory.in_package):
        return True
    if any(name.endswith((*_SOURCE_SUFFIXES, ".pyx", ".so")) for name in names):
        return False
    is_deep_leaf = len(directory.parts) > 2 and not any(child.is_dir(follow_symlinks=False) for child in names.values())
    return is_deep_leaf or len(names) > _DATA_ENTRIES


def _has_modules(directory: Path) -> bool:
    with suppress(OSError), os.scandir(directory) as entries:
        return any(entry.name.endswith((".py", ".so")) for entry in islice(entries, _DATA_ENTRIES))
    return False


def _not_one_project(root: Path, amount: str) -> BadInput:
    return BadInput(
        f"{root.resolve()} has over {amount}, so it is probably not one project. Change to the project's directory, or "
        "name a framework or a dependency file."
    )
