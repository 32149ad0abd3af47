"""The Python code that a command starts, in terms of a repository's files."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from envbuild.project.command import CommandStep, MountedDirectory, is_interpreter_or_launcher

Parts = tuple[str, ...]


class EntryPoint(NamedTuple):
    kind: Literal["script", "module", "code", "console-script"]
    target: str
    """The path, the module's name or the source, as the command gives it."""
    path: Parts = ()
    """A script's path from the repository's root."""
    search: tuple[Parts, ...] = ((),)
    """The directories of the repository that the command puts on sys.path."""
    is_required: bool = True
    """Whether the command always runs it, with no packages but the image's."""


def declared_programs(steps: Iterable[CommandStep], root: Path) -> list[EntryPoint]:
    """Return the command's programs that the repository's own package would install."""
    names = {step.target for step in steps if step.kind == "program" and not is_interpreter_or_launcher(step.target)}
    if not names:
        return []
    from envbuild.project.readers.console_scripts import console_scripts

    return [EntryPoint("console-script", name, search=()) for name in sorted(names & console_scripts(root))]


def entry_points(steps: Iterable[CommandStep], mount: MountedDirectory, root: Path) -> Iterator[EntryPoint]:
    """Yield the steps that run Python code from `mount`, which is `root` or a directory below it."""

    def parts(path: str | None) -> Parts | None:
        file = mount.host_path(path)
        return Path(os.path.relpath(file, root)).parts if file else None

    for step in steps:
        if step.kind not in ("script", "module", "code") or (step.kind == "script" and parts(step.path) is None):
            continue
        path = parts(step.path) or ()
        first = path[:-1] if step.kind == "script" else parts(step.directory)
        search = tuple(found for found in (first, *map(parts, step.python_path)) if found is not None)
        is_required = step.is_required and not step.may_be_installed and first is not None
        yield EntryPoint(step.kind, step.target, path, search, is_required)
