"""Reports to the user which files were left out of an image or a build, and why."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath

from envbuild.model.location import some_of
from envbuild.project.files.kinds import is_routine
from envbuild.project.files.listing import ExclusionReason
from envbuild.util.reporter import Reporter

_MAX_PER_DIRECTORY = 12
_EXPLANATIONS: dict[ExclusionReason, str] = {
    "secret": "they look like secrets",
    "hidden": "they are hidden",
    "link": "they are links to files that are not included",
    "unreadable": "they are unreadable",
    "data": "they look like datasets or results",
    "ignored": "git ignores them",
    "dockerignore": ".dockerignore names them",
    "generated": "they belong to tools",
}


class LeftOutReport:
    """Shows each path that `copy` or a local package leaves out, once. Caches and git's files are only counted."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._shown: set[Path] = set()
        self._routine = 0

    def show(self, heading: str, top: Path, left_out: Mapping[PurePosixPath, ExclusionReason]) -> None:
        new = {name: reason for name, reason in left_out.items() if top / name not in self._shown}
        self._shown.update(top / name for name in new)
        notable = {name: reason for name, reason in new.items() if not is_routine(name.name)}
        self._routine += len(new) - len(notable)
        for line in left_out_lines(heading, notable):
            self._reporter.note(line)

    def finish(self) -> None:
        if count := self._routine:
            what = "files and directories" if count > 1 else "file or directory"
            self._reporter.note(f"Left out {count} {what} that tools such as git generate. `make --json` names them.")


def left_out_lines(heading: str, left_out: Mapping[PurePosixPath, ExclusionReason]) -> Iterator[str]:
    """Yield one line for each reason, such as "Not copied, since they are hidden: .vscode"."""
    for reason, explanation in _EXPLANATIONS.items():
        if names := [name for name, given in left_out.items() if given == reason]:
            yield f"{heading}, since {explanation}: {some_of(names if reason == 'secret' else _grouped(names))}"


def _grouped(names: Collection[PurePosixPath]) -> list[str]:
    """Return labels for a list of paths, with a count in place of a repeated name or of a directory's many files."""
    by_name, by_parent = Counter(name.name for name in names), Counter(name.parent for name in names)

    def label(name: PurePosixPath) -> str:
        if by_name[name.name] > 2:
            return f"{name.name} ({by_name[name.name]})"
        is_crowded = name.parent.parts and by_parent[name.parent] > _MAX_PER_DIRECTORY
        return f"{by_parent[name.parent]} in {name.parent}/" if is_crowded else str(name)

    return list(dict.fromkeys(map(label, names)))
