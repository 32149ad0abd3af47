"""What .gitignore and .dockerignore leave out.

pathspec is not used: its patterns also match all below a folder, so that `!logs/` would undo `*.log` there.
"""

import fnmatch
import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from builder.checkout.git import listed


class _Rule:
    """One line of an ignore file. Its glob starts from the file's folder, and `**` stands for any number of folders."""

    def __init__(self, glob: str, *, ignores: bool, only_folders: bool = False) -> None:
        self.ignores, self.only_folders = ignores, only_folders
        parts = re.sub(r"(^|/)\*\*$", r"\1**/*", glob).split("/")
        self._parts = [None if part == "**" else _name_pattern(part) for part in parts]

    def matches(self, names: Sequence[str]) -> bool:
        last = self._parts[-1]
        return bool(last and last.match(names[-1])) and len(self._parts) in self._progress(names)

    def may_match_below(self, names: Sequence[str]) -> bool:
        return any(count < len(self._parts) for count in self._progress(names))

    def _progress(self, names: Sequence[str]) -> set[int]:
        """Return how many of the glob's parts a path may have used up."""
        counts = {0}
        for name in names:
            before, counts = counts, set()
            for at, part in enumerate(self._parts):
                if at in before and part is None:
                    counts.add(at)
                    before.add(at + 1)
                elif at in before and part and part.match(name):
                    counts.add(at + 1)
        return counts


class GitIgnore:
    """What git would ignore in `top`, also where there is no repository. Files of rules count from `root` down."""

    def __init__(self, root: Path, top: Path) -> None:
        self._root, self._rules_in = root, cache(lambda folder: list(_git_rules(folder)))
        # What was committed in spite of a pattern stays, as a hand-written .c beside Cython's does.
        tracked = [top / name for name in listed(top, "ls-files", "--recurse-submodules")]
        folders = {path.parent for path in tracked}
        self._tracked = {*tracked, *folders, *(above for folder in folders for above in folder.parents)}
        # git also knows the user's own patterns, and those of a repository that starts above the project.
        asking = ("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
        self._ignored = {top / name for name in listed(top, *asking)} if tracked else set()

    def tracks(self, entry: Path) -> bool:
        return entry in self._tracked

    def ignores(self, entry: Path) -> bool:
        """Judge an entry of a folder that is not itself ignored."""
        if self.tracks(entry):
            return False
        if entry in self._ignored:
            return True
        is_folder = entry.is_dir() and not entry.is_symlink()
        depth = len(entry.parts) - len(self._root.parts)
        for count, folder in enumerate(entry.parents[:depth], 1):  # the nearest file that has a say decides
            names = entry.parts[-count:]
            for rule in reversed(self._rules_in(folder)):
                if (is_folder or not rule.only_folders) and rule.matches(names):
                    return bool(rule.ignores)
        return False


class DockerIgnore:
    """A .dockerignore. Unlike git's, its patterns start at the top, and `!` reaches into a folder that is left out."""

    def __init__(self, root: Path) -> None:
        self._rules = list(_docker_rules(root))

    def ignores(self, name: PurePosixPath) -> bool:
        steps = [name.parts[: depth + 1] for depth in range(len(name.parts))]
        return next((rule.ignores for rule in reversed(self._rules) if any(map(rule.matches, steps))), False)

    def may_keep_below(self, folder: PurePosixPath) -> bool:
        """Whether an exception could name something in this folder. If not, a folder of data need not be read."""
        return any(rule.may_match_below(folder.parts) for rule in self._rules if not rule.ignores)


def _git_rules(folder: Path) -> Iterator[_Rule]:
    for line in [*_lines(folder / ".git/info/exclude"), *_lines(folder / ".gitignore")]:
        text = re.sub(r"(?<![\\ ]) +$", "", line).removeprefix("!")
        if glob := text.removesuffix("/"):
            glob = glob.removeprefix("/") if "/" in glob else f"**/{glob}"
            yield _Rule(glob, ignores=not line.startswith("!"), only_folders=text.endswith("/"))


def _docker_rules(folder: Path) -> Iterator[_Rule]:
    for line in map(str.strip, _lines(folder / ".dockerignore")):
        glob = posixpath.normpath(line.removeprefix("!").strip()).lstrip("/")
        yield _Rule(re.sub(r"\*\*(?=[^/])", "**/*", glob), ignores=not line.startswith("!"))


def _lines(path: Path) -> list[str]:
    data = path.read_bytes() if path.is_file() else b""
    lines = data.decode(json.detect_encoding(data), errors="replace").splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]


def _name_pattern(glob: str) -> re.Pattern[str]:
    """Compile the glob for one name. fnmatch lacks `[^a]` and the backslash."""

    def rewritten(match: re.Match[str]) -> str:
        if not match[1]:
            return "[!"
        return f"[{match[1]}]" if match[1] in "*?[" else match[1]

    return re.compile(fnmatch.translate(re.sub(r"\\(.)|\[\^", rewritten, glob)))
