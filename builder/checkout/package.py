"""The files that a local package's build gets: the project's files in its directory, less data and build output."""

import os
import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from builder.checkout.kinds import CODE, has_code, stays_inside
from builder.checkout.listing import Entry, ProjectFiles, Purpose, Reason, Selection
from builder.errors import BadInput

MOST_FILES = 100_000
MOST_BYTES = 500 * 10**6
"""These limits count only files that are not committed."""
MOST_DATASET_BYTES = 50 * 10**6
"""Committed data that lies outside the Python packages, and that no build file names, is a dataset if it is larger."""

_BUILD_OUTPUT = re.compile(r"build|dist|.*\.(so|o|a|pyd)")
_DATA_DIRECTORY = re.compile(r"data(sets?)?|checkpoints|weights|outputs?|results|logs|runs|wandb", re.IGNORECASE)
_DATA_FILE = re.compile(
    r".*\.(pth?|ckpt|safetensors|bin|h5|hdf5|onnx|pb|np[yz]|pkl|mat|tfrecords?|parquet|arrow|csv|tsv|jsonl|lmdb|db"
    r"|zip|tar|t?gz|bz2|xz|png|jpe?g|gif|bmp|tiff?|webp|mp[34]|avi|mov|wav|flac|pdf|log|ipynb)",
    re.IGNORECASE,
)
_LARGEST_BESIDE_CODE = 10**6
_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "MANIFEST.in")
_METADATA_FILE = re.compile(
    r"(readme|licen[cs]e|copying|notice|authors|changelog|changes|history|version)([-_.][\w.-]*)?"
    r"|[\w-]*requirements[\w-]*\.(txt|in)",
    re.IGNORECASE,
)
_NOT_THE_PACKAGE = {"test", "tests", "doc", "docs", "example", "examples", "benchmarks"}


def is_package(folder: Path) -> bool:
    return (folder / "setup.py").is_file() or (folder / "pyproject.toml").is_file()


def package_files(root: Path, folder: str, others: Collection[str] = ()) -> list[PurePosixPath]:
    """Return the files of the package in `root/folder` for a build that is not shipped."""
    return list(select_package(root, folder, others, shipped=False).sizes)


def select_package(
    root: Path, folder: str, others: Collection[str] = (), *, shipped: bool, allowed_secrets: Collection[str] = ()
) -> Selection:
    """List what the build of the package in `root/folder` gets, with paths relative to that directory.

    `others` are the directories of the project's other packages, which are built separately. If the result is
    `shipped`, .dockerignore applies.
    """
    top = (root / folder).resolve()
    if not (top.is_relative_to(root.resolve()) and is_package(top)):
        raise BadInput(f"{root / folder} holds no package. Run this in the project that the lock belongs to.")
    project = ProjectFiles(root, Purpose.SHIP if shipped else Purpose.BUILD, allowed_secrets)
    return _Package(project, top, others, shipped=shipped).select()


class _Package:
    def __init__(self, project: ProjectFiles, top: Path, others: Collection[str], *, shipped: bool) -> None:
        self._project, self._top, self._shipped = project, top, shipped
        self._others = {PurePosixPath(other).parts for other in others}
        self._start = project.entries_along(top)[-1]
        self._depth = len(self._start.parts)
        texts = ((top / name).read_text(errors="replace") for name in _BUILD_FILES if (top / name).is_file())
        self._build_text = "\n".join(texts)

    def select(self) -> Selection:
        files = self._without_datasets(self._walk())
        left_out = {
            PurePosixPath(*parts[self._depth :]): reason for parts, reason in sorted(self._project.left_out.items())
        }
        sizes = {PurePosixPath(*file.parts[self._depth :]): file.size for file in files}
        if dropped := [name for name, reason in left_out.items() if reason == "dockerignore"]:
            self._check_code_remains(sizes, dropped)
            for name in filter(self._is_needed_to_build, dropped):
                sizes[name] = (self._top / name).stat().st_size
                del left_out[name]
        return Selection(dict(sorted(sizes.items())), left_out)

    def _walk(self) -> list[Entry]:
        files, uncommitted, total = [], [], 0
        for file in self._project.walk(self._start, self._skip):
            files.append(file)
            if not file.is_committed:
                uncommitted.append(file)
                total += file.size
            if len(uncommitted) > MOST_FILES:
                break
        if len(uncommitted) > MOST_FILES or total > MOST_BYTES:
            largest = ", ".join(str(file.name) for file in sorted(uncommitted, key=lambda file: -file.size)[:3])
            raise BadInput(
                f"The package in {self._top} has over {MOST_FILES} files or {MOST_BYTES // 10**6} MB that are not "
                f"committed; the largest are {largest}. Commit what its build needs, and add the rest to .gitignore."
            )
        return files

    def _skip(self, entry: Entry) -> bool:
        if entry.parts in self._others:
            return True
        if reason := self._reason_for(entry):
            self._project.left_out[entry.parts] = reason
        return bool(reason)

    def _reason_for(self, entry: Entry) -> Reason | None:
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
            is_data = self._is_loose_data(entry) or (not self._shipped and entry.size > MOST_DATASET_BYTES)
        return "data" if is_data else None

    def _is_loose_data(self, file: Entry) -> bool:
        """Return whether a file outside the Python packages looks like data."""
        name = file.parts[-1]
        if file.in_package or CODE.fullmatch(name):
            return False
        in_data_directory = any(map(_DATA_DIRECTORY.fullmatch, file.parts[self._depth : -1]))
        return in_data_directory or bool(_DATA_FILE.fullmatch(name)) or file.size > _LARGEST_BESIDE_CODE

    def _without_datasets(self, files: list[Entry]) -> list[Entry]:
        """Drop large committed data that the package cannot install, which would slow every build."""
        loose = [file for file in files if self._is_loose_data(file)]
        if sum(file.size for file in loose) <= MOST_DATASET_BYTES:
            return files
        named = set(re.findall(r"\*\.\w+|[\w.]+", re.sub(r"package.data", "", self._build_text).replace("-", "_")))
        for file in loose:
            ways = (file.parts[self._depth], file.parts[-1], f"*{file.name.suffix}")
            if named.isdisjoint(way.replace("-", "_") for way in ways):
                self._project.left_out[file.parts] = "data"
        return [file for file in files if file.parts not in self._project.left_out]

    def _is_shared_file(self, link: Entry) -> bool:
        """Return whether a link leads to one of the project's files, such as the README of a whole workspace."""
        target = Path(os.path.realpath(link.path))
        return target.is_file() and not any(map(self._project.reason_for, self._project.entries_along(target)[1:]))

    def _is_needed_to_build(self, name: PurePosixPath) -> bool:
        """Return whether the build reads a file for the package's metadata, so that it cannot be left out."""
        is_named = _METADATA_FILE.fullmatch(str(name)) and str(name) in self._build_text
        if not (str(name) in _BUILD_FILES or is_named) or not (self._top / name).is_file():
            return False
        target = (self._top / name).resolve()
        if not target.is_relative_to(self._project.root):
            return False
        entries = self._project.entries_along(target)[1:]
        return not self._project.reason_for(entries[-1], use_ignore_files=False)

    def _check_code_remains(self, kept: Collection[PurePosixPath], dropped: list[PurePosixPath]) -> None:
        """Refuse to build an empty package because .dockerignore excludes its code."""

        def is_module(name: PurePosixPath) -> bool:
            return bool(CODE.fullmatch(name.name)) and str(name) not in _BUILD_FILES

        def is_import_package(name: PurePosixPath) -> bool:
            is_init = name.name == "__init__.py" or name.parts[0] == "src"
            return is_init and name.parts[0] not in _NOT_THE_PACKAGE

        lost = [name / "__init__.py" if (self._top / name / "__init__.py").is_file() else name for name in dropped]
        if not any(map(is_module, kept)) or (
            any(map(is_import_package, lost)) and not any(map(is_import_package, kept))
        ):
            names = ", ".join(map(str, sorted(dropped, key=lambda name: name in lost)[:5]))
            raise BadInput(
                f"{self._project.root / '.dockerignore'} excludes the code of the package in {self._top} ({names}), so "
                "the image would get an empty package. Add an exception to that file, such as `!src`."
            )
