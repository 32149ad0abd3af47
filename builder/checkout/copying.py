"""The files that `copy` takes into an image: all but what is ignored, hidden, secret or made by tools."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal

from builder.checkout.ignoring import DockerIgnore, GitIgnore
from builder.checkout.kinds import ENVIRONMENT_MARKS, JOB_MARK, SECRET, has_code, stays_inside
from builder.errors import BadInput
from builder.place import one_line

MOST_FILES = 100_000
MOST_BYTES = 100 * 10**6

Reason = Literal["secret", "hidden", "link", "unreadable"]

_MADE_BY_TOOLS = re.compile(
    r"envbuild\.(lock|ya?ml)|__pycache__|node_modules|.*\.(egg-info|py[co]|sif)|slurm-[\d_]+\.out|nohup\.out"
    r"|\.(git(ignore|attributes|modules)?|dockerignore|DS_Store|ipynb_checkpoints|\w+_cache)"
)
_JOB_SUFFIXES = (".yaml", ".yml", ".sbatch", ".slurm", ".job", ".sh", ".def")
_RENDERED_MARK = "installers.tar"
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn])+([A-Za-z0-9+/]{40}|[\w-]+: )|\APuTTY-User-Key-File-"
)
_LOGINS = re.compile(
    r"_netrc|rclone\.conf|(.*[-_.])?kubeconfig(\.ya?ml)?|.*_(accessKeys|credentials)\.csv|env\.(local|prod(uction)?)",
    re.IGNORECASE,
)
_COPY_MARK = re.compile(r" ?\(\d+\)| copy( \d+)?| - Copy|(~|\.(bak|backup|old|orig|save))$")
"""What browsers, file managers and editors add to the name of a second copy."""
_LARGEST_KEY = 20_000
_MOST_NAMED = 5


@dataclass
class Selection:
    """Its paths start from the project's folder."""

    sizes: dict[PurePosixPath, int] = field(default_factory=dict)
    """The files and links that are taken."""
    left_out: dict[PurePosixPath, Reason] = field(default_factory=dict)
    """What the user may miss, since no ignore file names it."""
    named_secrets: list[PurePosixPath] = field(default_factory=list)
    """What is taken only because it was asked for."""


def select(root: Path, paths: Sequence[Path]) -> Selection:
    """List what these files and folders of the project in `root` hold. One that is named is always taken."""
    root = root.resolve()
    if not paths:
        return Selection()
    walk, named = _Walk(root), sorted({_inside(path, root) for path in paths})
    files = [path for path in named if not _is_folder(path)]
    found: dict[PurePosixPath, int] = {}
    for folder in filter(_is_folder, named):
        is_empty = True
        for file in walk.files_in(folder, with_rules=not walk.is_ignored(folder)):
            found[walk.name(file)], is_empty = file.lstat().st_size, False
            if len(found) > MOST_FILES:
                raise _too_much(found, f"over {MOST_FILES} files")
        if is_empty:
            raise BadInput(
                f"`copy` finds nothing in {folder} that is not ignored, hidden or secret. Name the files themselves."
            )
    asked = {walk.name(file): file.lstat().st_size for file in files}
    found = {name: size for name, size in found.items() if name not in asked}
    if sum(found.values()) > MOST_BYTES:
        raise _too_much(found, f"{_megabytes(sum(found.values()))}, and the limit is {_megabytes(MOST_BYTES)}")
    names = set(map(walk.name, named))
    return Selection(
        sizes=dict(sorted((found | asked).items())),
        left_out={name: why for name, why in sorted(walk.left_out.items()) if name not in names},
        named_secrets=[walk.name(path) for path in named if path != root and (path.name == ".git" or _is_secret(path))],
    )


class _Walk:
    def __init__(self, root: Path) -> None:
        self._root, self._git, self._docker = root, GitIgnore(root, root), DockerIgnore(root)
        self.left_out: dict[PurePosixPath, Reason] = {}

    def name(self, path: Path) -> PurePosixPath:
        return PurePosixPath(*path.parts[len(self._root.parts) :])

    def is_ignored(self, folder: Path) -> bool:
        steps = [path for path in (folder, *folder.parents) if self._root in path.parents]
        return any(map(self._is_ruled_out, steps))

    def files_in(self, folder: Path, *, with_rules: bool) -> Iterator[Path]:
        for entry in folder.iterdir():
            if _MADE_BY_TOOLS.fullmatch(entry.name) or (with_rules and self._is_ruled_out(entry)):
                continue
            if _is_made_by_a_tool(entry) if _is_folder(entry) else _is_exported_job(entry):
                continue
            if reason := self._objection(entry):
                self.left_out[self.name(entry)] = reason
            elif _is_folder(entry):
                yield from self.files_in(entry, with_rules=with_rules)
            elif entry.is_symlink() or entry.is_file():
                yield entry

    def _is_ruled_out(self, entry: Path) -> bool:
        if self._git.ignores(entry):
            return True
        name = self.name(entry)
        return self._docker.ignores(name) and not (_is_folder(entry) and self._docker.may_keep_below(name))

    def _objection(self, entry: Path) -> Reason | None:
        if entry.is_symlink():
            return None if stays_inside(entry, self._root) else "link"
        if not os.access(entry, os.R_OK | os.X_OK if entry.is_dir() else os.R_OK):
            return "unreadable"
        if _is_secret(entry):
            return "secret"
        # Logins live in hidden files of many names. An empty one, such as .project-root, only marks a place.
        is_hidden = entry.name.startswith(".") and (entry.is_dir() or entry.stat().st_size > 0)
        return "hidden" if is_hidden else None


def _inside(path: Path, root: Path) -> Path:
    """Return a named path from the root of the disk. If it is itself a link, it stays one."""
    if not (path.exists() and (path.is_dir() or path.is_file())) and not path.is_symlink():
        raise BadInput(f"`copy` names {path}, and there is no such file or directory. Fix the path.")
    is_link = path.is_symlink() and path.resolve() != root
    whole = path.parent.resolve() / path.name if is_link else path.resolve()
    if not whole.is_relative_to(root):
        raise BadInput(f"`copy` names {path}, which is outside {root}. Move it in, or mount it where the job runs.")
    if whole in (Path.home(), Path(whole.anchor)):
        raise BadInput(f"{whole} is not one project. Go into its directory, or name the files to copy.")
    return whole


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _is_made_by_a_tool(folder: Path) -> bool:
    marks = (*ENVIRONMENT_MARKS, _RENDERED_MARK)
    return any(os.path.exists(folder / mark) for mark in marks)  # noqa: PTH110  (never raises)


def _is_exported_job(path: Path) -> bool:
    """It names the image, so it cannot be a part of it."""
    if path.suffix not in _JOB_SUFFIXES or not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return JOB_MARK.encode() in file.read(200)


def _is_secret(path: Path) -> bool:
    if _is_folder(path):
        return bool(SECRET.fullmatch(path.name)) and not has_code([entry.name for entry in path.iterdir()])
    name = _COPY_MARK.sub("", path.name)
    if SECRET.fullmatch(name) or _LOGINS.fullmatch(name):
        return True
    is_small = path.is_file() and path.stat().st_size <= _LARGEST_KEY
    return is_small and bool(_PRIVATE_KEY.search(path.read_bytes().replace(b"\0", b"")))  # PowerShell writes UTF-16


def _too_much(sizes: dict[PurePosixPath, int], amount: str) -> BadInput:
    largest = sorted(sizes, key=lambda name: (-sizes[name], name))[:_MOST_NAMED]
    rows = "".join(f"\n  {_megabytes(sizes[name]):>10}  {one_line(str(name))}" for name in largest)
    return BadInput(
        f"`copy` finds {amount}. The largest files are:{rows}\nName what the job does not need in .dockerignore. A "
        "large file that it does need is taken if `copy` names that file itself."
    )


def _megabytes(size: int) -> str:
    return f"{size / 1e6:.1f} MB"
