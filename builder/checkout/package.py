"""The files of a user's folder that belong to a package: not what git ignores, data, secrets or build output."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from builder.checkout.ignoring import GitIgnore
from builder.checkout.kinds import CODE, ENVIRONMENT_MARKS, SECRET, has_code, stays_inside
from builder.errors import BadInput

MOST_FILES = 100_000
MOST_BYTES = 500 * 10**6

_NEVER = re.compile(r"\..*|envbuild\.(lock|ya?ml)|__pycache__|node_modules|.*\.(egg-info|py[co]|ipynb)")
_OUTPUT = re.compile(r"build|dist|.*\.(so|o|a|pyd)")
_DATA_FOLDER = re.compile(r"data(sets?)?|checkpoints|weights|outputs?|results|logs|runs|wandb", re.IGNORECASE)
_NOT_SOURCE_MARKS = {*ENVIRONMENT_MARKS, "envbuild.lock"}
_DATA = re.compile(
    r".*\.(pth?|ckpt|safetensors|bin|h5|hdf5|onnx|pb|np[yz]|pkl|mat|tfrecords?|parquet|arrow|csv|tsv|jsonl|lmdb|db"
    r"|zip|tar|t?gz|bz2|xz|png|jpe?g|gif|bmp|tiff?|webp|mp[34]|avi|mov|wav|flac|pdf|log)",
    re.IGNORECASE,
)
_LARGEST_BESIDE_CODE = 10**6
_LARGEST_IN_PACKAGE = 50 * 10**6


def is_package(folder: Path) -> bool:
    return (folder / "setup.py").is_file() or (folder / "pyproject.toml").is_file()


def package_files(root: Path, folder: str, others: Collection[str] = ()) -> list[PurePosixPath]:
    """List, from its own folder, what a build of the package in `root/folder` gets.

    `others` are the folders of the project's other packages, which are built by themselves.
    """
    root = root.resolve()
    top = (root / folder).resolve()
    if not (top.is_relative_to(root) and is_package(top)):
        raise BadInput(f"{root / folder} holds no package. Run this in the project that the lock belongs to.")
    listing = _Listing(root, top, {root / other for other in others})
    sizes: dict[PurePosixPath, int] = {}
    for path in listing.walk(top, in_package=False):
        sizes[PurePosixPath(path.relative_to(top).as_posix())] = path.lstat().st_size
        if len(sizes) > MOST_FILES:
            break
    if len(sizes) > MOST_FILES or sum(sizes.values()) > MOST_BYTES:
        largest = ", ".join(map(str, sorted(sizes, key=lambda name: -sizes[name])[:3]))
        raise BadInput(
            f"The package in {top} has over {MOST_FILES} files or {MOST_BYTES // 10**6} MB; the largest are "
            f"{largest}. Name what its build does not need in .gitignore."
        )
    return sorted(sizes)


class _Listing:
    def __init__(self, root: Path, top: Path, others: Collection[Path]) -> None:
        self._root, self._top, self._others = root, top, others
        self._git = GitIgnore(root, top)

    def walk(self, folder: Path, *, in_package: bool) -> Iterator[Path]:
        entries = sorted(folder.iterdir())
        names = {entry.name for entry in entries}
        if folder != self._top and (folder in self._others or names & _NOT_SOURCE_MARKS):
            return
        in_package = in_package or (folder != self._top and "__init__.py" in names)
        is_data = _DATA_FOLDER.fullmatch(folder.name) and not in_package
        if folder != self._top and (is_data or SECRET.fullmatch(folder.name)) and not has_code(names):
            return
        for entry in entries:
            if _NEVER.fullmatch(entry.name) or self._is_ignored(entry):
                continue
            if entry.is_symlink():
                if stays_inside(entry, self._top) or self._is_shared_file(entry):
                    yield entry
            elif entry.is_dir():
                with suppress(PermissionError):  # such as what a container once wrote as root
                    yield from self.walk(entry, in_package=in_package)
            elif entry.is_file() and _is_wanted(entry, in_package=in_package):
                yield entry

    def _is_shared_file(self, link: Path) -> bool:
        """Whether a link leads to a plain file elsewhere in the project, such as the README of a whole workspace."""
        target = Path(os.path.realpath(link))
        if not (target.is_relative_to(self._root) and target.is_file()):
            return False
        steps = [path for path in (target, *target.parents) if self._root in path.parents]
        for step in steps:
            if _NEVER.fullmatch(step.name) or SECRET.fullmatch(step.name) or self._is_ignored(step):
                return False
        return _is_wanted(target, in_package=False)

    def _is_ignored(self, entry: Path) -> bool:
        if _OUTPUT.fullmatch(entry.name) and not os.path.exists(entry / "__init__.py"):  # noqa: PTH110  (never raises)
            return not self._git.tracks(entry)
        return self._git.ignores(entry)


def _is_wanted(file: Path, *, in_package: bool) -> bool:
    if SECRET.fullmatch(file.name):
        return False
    if CODE.fullmatch(file.name):
        return True
    if in_package:
        return file.stat().st_size <= _LARGEST_IN_PACKAGE
    return not _DATA.fullmatch(file.name) and file.stat().st_size <= _LARGEST_BESIDE_CODE
