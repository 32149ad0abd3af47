"""Selects the files for building a local package: the files in its directory, without datasets and build output."""

import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from envbuild.errors import BadInput
from envbuild.model.location import one_line
from envbuild.project.files.kinds import BUILD_FILES, CODE, COMPILED, NOT_THE_PACKAGE, has_code, stays_inside
from envbuild.project.files.listing import ExclusionReason, FileSelection, ListedFile, ProjectFiles, Purpose
from envbuild.util.text import read_text

MAX_FILES = 100_000
MAX_BYTES = 500 * 10**6
"""These two limits apply only to files that are not committed to git."""
MAX_DATASET_BYTES = 50 * 10**6
"""Data files outside the Python packages are left out if they total more than this and no build file names them."""

_BUILD_OUTPUT = re.compile(r"build|dist|.*\.(so|o|a|pyd)")
_DATA_DIRECTORY = re.compile(r"data(sets?)?|checkpoints|weights|outputs?|results|logs|runs|wandb", re.IGNORECASE)
_DATA_FILE = re.compile(
    r".*\.(pth?|ckpt|safetensors|bin|h5|hdf5|onnx|pb|np[yz]|pkl|mat|tfrecords?|parquet|arrow|csv|tsv|jsonl|lmdb|db"
    r"|zip|tar|t?gz|bz2|xz|png|jpe?g|gif|bmp|tiff?|webp|mp[34]|avi|mov|wav|flac|pdf|log|ipynb)",
    re.IGNORECASE,
)
_LARGEST_BESIDE_CODE = 10**6
_METADATA_FILE = re.compile(
    r"(readme|licen[cs]e|copying|notice|authors|changelog|changes|history|version)([-_.][\w.-]*)?"
    r"|[\w-]*requirements[\w-]*\.(txt|in)",
    re.IGNORECASE,
)


def is_package(directory: Path) -> bool:
    return (directory / "setup.py").is_file() or (directory / "pyproject.toml").is_file()


def package_files(root: Path, directory: str, others: Collection[str] = ()) -> list[PurePosixPath]:
    """Return the files of the package in `root/directory`, disregarding .dockerignore, which must not affect a lock."""
    return sorted(_Package(ProjectFiles(root, Purpose.BUILD), directory, others, shipped=False).sizes())


def select_package(
    project: ProjectFiles, directory: str, others: Collection[str] = (), *, shipped: bool
) -> FileSelection:
    """Select the files for building the local package in `directory`. Paths are relative to that directory.

    `others` are the directories of the project's other packages, which are built separately.

    If `shipped` is true, the image may be published, and .dockerignore applies. Otherwise the package is for `run`.
    .dockerignore then applies too, so that `run` can use a published image, unless it excludes a file that the build
    may need.
    """

    @cache
    def everything() -> FileSelection:
        return _Package(project, directory, others, shipped=False).select()

    if not shipped and not project.has_dockerignore:
        return everything()
    package = _Package(project, directory, others, shipped=True)
    if shipped:
        selection = package.select()
        package.check_code_remains(selection.sizes, everything)
        return selection
    with suppress(BadInput):  # too large to ship
        selection = package.select()
        if not any(map(package.is_needed_by_run, everything().sizes.keys() - selection.sizes.keys())):
            return selection
    return everything()


class _Package:
    def __init__(self, project: ProjectFiles, directory: str, others: Collection[str], *, shipped: bool) -> None:
        root = project.root
        self._top = top = (root / directory).resolve()
        if not (top.is_relative_to(root) and is_package(top)):
            raise BadInput(
                f"{root / directory} holds no package (no setup.py or pyproject.toml). Run this command in the "
                "project that the lock belongs to."
            )
        self._project, self._shipped = project.view(shipped=shipped), shipped
        self._others = {PurePosixPath(other).parts for other in others}
        self._start = self._project.entries_along(top)[-1]
        self._depth = len(self._start.parts)

    @cached_property
    def _words_in_build_files(self) -> set[str]:
        """The words in the build files, which include the name of every file and directory that they mention."""
        paths = (self._top / name for name in BUILD_FILES)
        text = "\n".join(read_text(path) for path in paths if path.is_file())
        return set(re.findall(r"\*\.\w+|[\w.]+", _word(text)))

    def sizes(self) -> dict[PurePosixPath, int]:
        return {PurePosixPath(*file.parts[self._depth :]): file.size for file in self._without_datasets(self._walk())}

    def select(self) -> FileSelection:
        sizes = self.sizes()
        left_out = {
            PurePosixPath(*parts[self._depth :]): reason for parts, reason in sorted(self._project.left_out.items())
        }
        for name in [
            name for name, reason in left_out.items() if reason == "dockerignore" and self._is_needed_to_build(name)
        ]:
            sizes[name] = (self._top / name).stat().st_size
            del left_out[name]
        forced = {name for name in sizes if len(name.parts) == 1 and self._is_needed_to_build(name)}
        return FileSelection(dict(sorted(sizes.items())), left_out, forced=forced)

    def _walk(self) -> list[ListedFile]:
        files, uncommitted, total = [], [], 0
        for file in self._project.walk(self._start, self._skip):
            files.append(file)
            if not file.is_committed:
                uncommitted.append(file)
                total += file.size
            if len(uncommitted) > MAX_FILES:
                break
        if len(uncommitted) > MAX_FILES or total > MAX_BYTES:
            largest = ", ".join(str(file.name) for file in sorted(uncommitted, key=lambda file: -file.size)[:3])
            raise BadInput(
                f"The package in {self._top} has over {MAX_FILES} files or {MAX_BYTES // 10**6} MB that are not "
                f"committed; the largest are {largest}. Commit what its build needs, and add the rest to .gitignore."
            )
        return files

    def _skip(self, entry: ListedFile) -> bool:
        if entry.parts in self._others:
            return True
        if reason := self._reason_for(entry):
            self._project.left_out[entry.parts] = reason
        return bool(reason)

    def _reason_for(self, entry: ListedFile) -> ExclusionReason | None:
        if entry.kind == "link":
            return None if stays_inside(Path(entry.path), self._top) or self._is_shared_file(entry) else "link"
        if entry.is_committed:
            return None
        names = entry.children if entry.kind == "directory" else {}
        if _BUILD_OUTPUT.fullmatch(entry.parts[-1]) and "__init__.py" not in names:
            return "generated"
        if entry.kind == "directory":
            is_data = not entry.in_package and _DATA_DIRECTORY.fullmatch(entry.parts[-1]) and not has_code(names)
        else:  # `run` reads a package's data from the checkout, so its build can do without large files
            is_data = self._is_loose_data(entry) or (not self._shipped and entry.size > MAX_DATASET_BYTES)
        return "data" if is_data else None

    def _is_loose_data(self, file: ListedFile) -> bool:
        """Return whether a file outside the Python packages looks like data."""
        name = file.parts[-1]
        if file.in_package or CODE.fullmatch(name):
            return False
        in_data_directory = any(map(_DATA_DIRECTORY.fullmatch, file.parts[self._depth : -1]))
        return in_data_directory or bool(_DATA_FILE.fullmatch(name)) or file.size > _LARGEST_BESIDE_CODE

    def _without_datasets(self, files: list[ListedFile]) -> list[ListedFile]:
        """Drop large committed data that the package cannot install, which would slow every build."""
        loose = [file for file in files if self._is_loose_data(file)]
        if sum(file.size for file in loose) <= MAX_DATASET_BYTES:
            return files
        for file in loose:
            spellings = (file.parts[self._depth], file.parts[-1], f"*{file.name.suffix}")
            if self._words_in_build_files.isdisjoint(map(_word, spellings)):
                self._project.left_out[file.parts] = "data"
        return [file for file in files if file.parts not in self._project.left_out]

    def _is_shared_file(self, link: ListedFile) -> bool:
        """Return whether a link points to an included file of the project, such as a workspace's README."""
        target = Path(os.path.realpath(link.path))
        return target.is_file() and not any(map(self._project.reason_for, self._project.entries_along(target)[1:]))

    def _is_needed_to_build(self, name: PurePosixPath) -> bool:
        """Return whether the build reads a file for the package's metadata, so that it cannot be left out."""
        is_named = _METADATA_FILE.fullmatch(str(name)) and _word(str(name)) in self._words_in_build_files
        if not (str(name) in BUILD_FILES or is_named) or not (self._top / name).is_file():
            return False
        target = (self._top / name).resolve()
        if not target.is_relative_to(self._project.root):
            return False
        entries = self._project.entries_along(target)[1:]
        return not self._project.reason_for(entries[-1], lifted=("ignored", "dockerignore"))

    def is_needed_by_run(self, name: PurePosixPath) -> bool:
        """Return whether the package may build or import differently without a file, with the checkout mounted."""
        if name.parts[0] in NOT_THE_PACKAGE and not COMPILED.fullmatch(name.name):
            return False
        is_named = not self._words_in_build_files.isdisjoint(
            {_word(name.parts[0].removesuffix(".py")), _word(name.name)}
        )
        return is_named or _marks_import_package(name) or bool(COMPILED.fullmatch(name.name))

    def check_code_remains(self, shipped: Collection[PurePosixPath], everything: Callable[[], FileSelection]) -> None:
        """Raise BadInput if .dockerignore excludes the package's code, which would make the package empty."""
        for is_code in (_marks_import_package, _is_module):
            if any(map(is_code, shipped)):
                return
            if lost := [str(name) for name in everything().sizes if is_code(name)]:
                raise BadInput(
                    f"{self._project.root / '.dockerignore'} excludes the code of the package in {self._top}, such as "
                    f"{one_line(lost[0])}, so the image would get an empty package. Add an exception to that file, "
                    f"such as `!{one_line((self._start.name / lost[0].partition('/')[0]).as_posix())}`."
                )


def _marks_import_package(name: PurePosixPath) -> bool:
    is_in_src = name.parts[0] == "src" and name.suffix == ".py"
    return is_in_src or (name.name == "__init__.py" and name.parts[0] not in NOT_THE_PACKAGE)


def _is_module(name: PurePosixPath) -> bool:
    return bool(CODE.fullmatch(name.name)) and str(name) not in BUILD_FILES


def _word(text: str) -> str:
    return text.replace("-", "_")
