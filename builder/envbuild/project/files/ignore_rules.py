"""Matches paths against .gitignore and .dockerignore.

pathspec is not used: its patterns also match everything below a directory, so `!logs/` would undo `*.log` there.
"""

import fnmatch
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.project.files.git import git, listed
from envbuild.util.text import read_text

Parts = tuple[str, ...]
"""The components of a path, relative to the project's directory."""


class _Rule:
    """One line of an ignore file. The glob is relative to the file, and `**` matches any number of directories."""

    def __init__(self, glob: str, *, ignores: bool, only_directories: bool = False) -> None:
        self.ignores, self.only_directories = ignores, only_directories
        parts = re.sub(r"(^|/)\*\*$", r"\1**/*", glob).split("/")
        self._parts = [None if part == "**" else _name_pattern(part) for part in parts]

    def matches(self, names: Sequence[str]) -> bool:
        last = self._parts[-1]
        return bool(last and last.match(names[-1])) and len(self._parts) in [*self._progress(names)][-1]

    def matches_start_of(self, names: Sequence[str]) -> bool:
        """Return whether the rule matches a path or one of the directories above it."""
        return any(len(self._parts) in counts for counts in self._progress(names))

    def may_match_below(self, names: Sequence[str]) -> bool:
        return any(count < len(self._parts) for count in [*self._progress(names)][-1])

    def _progress(self, names: Sequence[str]) -> Iterator[set[int]]:
        """Yield, after each component of a path, the possible numbers of glob components matched so far."""
        counts = {0}
        for name in names:
            before, counts = set(counts), set()
            for index, part in enumerate(self._parts):
                if index in before and part is None:
                    counts.add(index)
                    before.add(index + 1)
                elif index in before and part and part.match(name):
                    counts.add(index + 1)
            yield counts
            if not counts:
                return


class GitIgnore:
    """Applies git's ignore rules to a project, even if it is not a repository. Paths are relative to the project."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._tracked: set[Parts] = set()
        self._ignored: set[Parts] = set()
        self._rules: dict[Parts, list[tuple[int, _Rule]]] = {}

    def enter(self, directory: Parts, names: Collection[str]) -> None:
        """Load the rules of a directory whose entries are `names`. Call this for its parent directory first."""
        if directory in self._rules:
            return
        path = self._root.joinpath(*directory)
        rules = _git_rules(path) if ".gitignore" in names or ".git" in names else ()
        self._rules[directory] = [*self._rules.get(directory[:-1], ()), *((len(directory), rule) for rule in rules)]
        if directory and ".git" not in names:
            return
        # A committed file is kept even if a pattern matches it, such as a hand-written .c file next to Cython's output.
        tracked = listed(path, "ls-files", "--recurse-submodules")
        for name in tracked:
            parts = (*directory, *name.split("/"))
            while parts and parts not in self._tracked:
                self._tracked.add(parts)
                parts = parts[:-1]
        # git also knows the user's global patterns, and those of an enclosing repository. If that repository ignores
        # the whole project, the project is not part of it, and its patterns do not apply.
        ignored = listed(path, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
        if ignored and (tracked or ".git" in names or not git(path, "check-ignore", str(path))):
            self._ignored.update((*directory, *name.rstrip("/").split("/")) for name in ignored)

    def tracks(self, parts: Parts) -> bool:
        return parts in self._tracked

    def ignores(self, parts: Parts, *, is_directory: bool) -> bool:
        """Return whether git ignores an entry. `enter` must have been called for the entry's directory."""
        if self.tracks(parts):
            return False
        if parts in self._ignored:
            return True
        for depth, rule in reversed(self._rules[parts[:-1]]):  # the last rule of the nearest file decides
            if (is_directory or not rule.only_directories) and rule.matches(parts[depth:]):
                return rule.ignores
        return False


class DockerIgnore:
    """Applies a .dockerignore. Unlike in git, patterns start at the root, and `!` works inside an ignored directory."""

    def __init__(self, root: Path) -> None:
        self._rules = list(_docker_rules(root))

    def ignores(self, parts: Parts) -> bool:
        return next((rule.ignores for rule in reversed(self._rules) if rule.matches_start_of(parts)), False)

    def may_keep_below(self, directory: Parts) -> bool:
        """Return whether an exception could match inside a directory. If not, the directory need not be read."""
        return any(rule.may_match_below(directory) for rule in self._rules if not rule.ignores)


def _git_rules(directory: Path) -> Iterator[_Rule]:
    for line in [*_lines(directory / ".git/info/exclude"), *_lines(directory / ".gitignore")]:
        text = re.sub(r"(?<![\\ ]) +$", "", line).removeprefix("!")
        if glob := text.removesuffix("/"):
            glob = glob.removeprefix("/") if "/" in glob else f"**/{glob}"
            yield _Rule(glob, ignores=not line.startswith("!"), only_directories=text.endswith("/"))


def _docker_rules(directory: Path) -> Iterator[_Rule]:
    for line in map(str.strip, _lines(directory / ".dockerignore")):
        glob = posixpath.normpath(line.removeprefix("!").strip()).lstrip("/")
        yield _Rule(re.sub(r"\*\*(?=[^/])", "**/*", glob), ignores=not line.startswith("!"))


def _lines(path: Path) -> list[str]:
    try:
        lines = read_text(path).splitlines() if path.is_file() else []
    except PermissionError:
        raise BadInput(
            f"{path} says which files to leave out, but you do not have permission to read it. Fix its permissions."
        ) from None
    return [line for line in lines if line.strip() and not line.startswith("#")]


def _name_pattern(glob: str) -> re.Pattern[str]:
    """Compile the glob for one name. fnmatch lacks `[^a]` and the backslash."""

    def rewritten(match: re.Match[str]) -> str:
        if not match[1]:
            return "[!"
        return f"[{match[1]}]" if match[1] in "*?[" else match[1]

    return re.compile(fnmatch.translate(re.sub(r"\\(.)|\[\^", rewritten, glob)))
