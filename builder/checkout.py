"""The files of a user's folder that belong to a package: not what git ignores, data, secrets or build output."""

import os
import re
import subprocess
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from builder.errors import BadInput

MOST_FILES = 100_000
MOST_BYTES = 500 * 10**6
ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
"""A folder that holds one of these is a virtual environment."""
_GIT_DEADLINE = 60

_SECRET = re.compile(
    r"id_(rsa|dsa|ecdsa|ed25519).*|.*\.(env|pem|key|p12|pfx|jks|keystore|token)"
    r"|client_secret.*\.json|(.*[-_.])?(credentials?|secrets?|token|passwords?|service[-_]account|api[-_]?keys?|kaggle)"
    r"(\.(json|ya?ml|toml|txt|ini|cfg))?",
    re.IGNORECASE,
)
_NEVER = re.compile(r"\..*|envbuild\.(lock|ya?ml)|__pycache__|node_modules|.*\.(egg-info|py[co]|ipynb)")
_OUTPUT = re.compile(r"build|dist|.*\.(so|o|a|pyd)")
_DATA_FOLDER = re.compile(r"data(sets?)?|checkpoints|weights|outputs?|results|logs|runs|wandb", re.IGNORECASE)
_NOT_SOURCE_MARKS = {*ENVIRONMENT_MARKS, "envbuild.lock"}
_CODE = re.compile(
    r".*\.(py[ix]?|px[di]|[ch](c|h|pp|xx)?|cuh?|in[cl]|[it]pp|f(90)?|rs|proto|cmake|in|so|a)", re.IGNORECASE
)
_DATA = re.compile(
    r".*\.(pth?|ckpt|safetensors|bin|h5|hdf5|onnx|pb|np[yz]|pkl|mat|tfrecords?|parquet|arrow|csv|tsv|jsonl|lmdb|db"
    r"|zip|tar|t?gz|bz2|xz|png|jpe?g|gif|bmp|tiff?|webp|mp[34]|avi|mov|wav|flac|pdf|log)",
    re.IGNORECASE,
)
_LARGEST_BESIDE_CODE = 10**6
_LARGEST_IN_PACKAGE = 50 * 10**6


class _Ignored(NamedTuple):
    """One .gitignore, and the folder that its patterns start from."""

    folder: Path
    patterns: GitIgnoreSpec


def git(folder: Path, *words: str) -> str:
    """Ask git, or return nothing. A downloaded .git/config may name programs and servers, and none is used."""
    command = ["git", "--no-pager", "-c", "core.fsmonitor=false", "-C", str(folder), *words]
    variables = os.environ | {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(
            command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_DEADLINE, check=True
        )
        return done.stdout.decode(errors="replace")
    return ""


def is_package(folder: Path) -> bool:
    return (folder / "setup.py").is_file() or (folder / "pyproject.toml").is_file()


def stays_inside(link: Path, folder: Path) -> bool:
    """Whether a link would lead to the same file in a copy of the folder."""
    return Path(os.path.realpath(link)).is_relative_to(folder.resolve()) and not link.readlink().is_absolute()


def package_files(root: Path, folder: str, others: Collection[str] = ()) -> list[PurePosixPath]:
    """List, from its own folder, what a build of the package in `root/folder` gets.

    `others` are the folders of the project's other packages, which are built by themselves.
    """
    root = root.resolve()
    top = (root / folder).resolve()
    if not (top.is_relative_to(root) and is_package(top)):
        raise BadInput(f"{root / folder} holds no package. Run this in the project that the lock belongs to.")
    above = [parent for parent in reversed(top.parents) if parent.is_relative_to(root)]
    listing = _Listing(root, top, {root / other for other in others})
    sizes: dict[PurePosixPath, int] = {}
    for path in listing.walk(top, [rules for parent in above for rules in _rules_in(parent)], in_package=False):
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
        # What was committed in spite of a pattern belongs to the package, as a hand-written .c beside Cython's does.
        tracked = [top / name for name in git(top, "ls-files", "-z", "--recurse-submodules").split("\0") if name]
        self._tracked = {*tracked, *(parent for path in tracked for parent in path.parents)}
        # git also knows the user's own patterns, and those of a repository that starts above the project.
        ignored = (
            git(top, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") if tracked else ""
        )
        self._ignored = {top / name for name in ignored.split("\0") if name}

    def walk(self, folder: Path, rules: list[_Ignored], *, in_package: bool) -> Iterator[Path]:
        entries = sorted(folder.iterdir())
        names = {entry.name for entry in entries}
        if folder != self._top and (folder in self._others or names & _NOT_SOURCE_MARKS):
            return
        in_package = in_package or (folder != self._top and "__init__.py" in names)
        is_data = _DATA_FOLDER.fullmatch(folder.name) and not in_package
        if folder != self._top and (is_data or _SECRET.fullmatch(folder.name)) and not _has_code(names):
            return
        rules = [*rules, *_rules_in(folder)]
        for entry in entries:
            if _NEVER.fullmatch(entry.name) or self._is_ignored(entry, rules):
                continue
            if entry.is_symlink():
                if stays_inside(entry, self._top) or self._is_shared_file(entry, rules):
                    yield entry
            elif entry.is_dir():
                with suppress(PermissionError):  # such as what a container once wrote as root
                    yield from self.walk(entry, rules, in_package=in_package)
            elif entry.is_file() and _is_wanted(entry, in_package=in_package):
                yield entry

    def _is_shared_file(self, link: Path, rules: list[_Ignored]) -> bool:
        """Whether a link leads to a plain file elsewhere in the project, such as the README of a whole workspace."""
        target = Path(os.path.realpath(link))
        if not (target.is_relative_to(self._root) and target.is_file()):
            return False
        steps = [path for path in (target, *target.parents) if self._root in path.parents]
        for step in steps:
            above = [rule for rule in rules if rule.folder in step.parents]
            if _NEVER.fullmatch(step.name) or _SECRET.fullmatch(step.name) or self._is_ignored(step, above):
                return False
        return _is_wanted(target, in_package=False)

    def _is_ignored(self, entry: Path, rules: list[_Ignored]) -> bool:
        if entry in self._tracked:
            return False
        if entry in self._ignored:
            return True
        if _OUTPUT.fullmatch(entry.name) and not os.path.exists(entry / "__init__.py"):  # noqa: PTH110  (never raises)
            return True
        ending = "/" if entry.is_dir() else ""
        for folder, patterns in reversed(rules):  # the nearest file that has a say decides
            verdict = patterns.check_file(entry.relative_to(folder).as_posix() + ending).include
            if verdict is not None:
                return verdict
        return False


def _rules_in(folder: Path) -> Iterator[_Ignored]:
    for path in (folder / ".git/info/exclude", folder / ".gitignore"):
        if path.is_file():
            lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
            yield _Ignored(folder, GitIgnoreSpec.from_lines(filter(_is_pattern, lines)))


def _is_pattern(line: str) -> bool:
    """Whether git would take the line. It passes over the others."""
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _has_code(names: Collection[str]) -> bool:
    return any(map(_CODE.fullmatch, names))


def _is_wanted(file: Path, *, in_package: bool) -> bool:
    if _SECRET.fullmatch(file.name):
        return False
    if _CODE.fullmatch(file.name):
        return True
    if in_package:
        return file.stat().st_size <= _LARGEST_IN_PACKAGE
    return not _DATA.fullmatch(file.name) and file.stat().st_size <= _LARGEST_BESIDE_CODE
