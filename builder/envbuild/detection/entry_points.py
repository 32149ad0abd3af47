"""The Python code that a command starts, located among a repository's files."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from envbuild.project.command import CommandStep, MountedDirectory, is_interpreter_or_launcher
from envbuild.project.readers.file_cache import FileCache

Parts = tuple[str, ...]


class EntryPoint(NamedTuple):
    """A script, module, code string or console script that a command runs."""

    kind: Literal["script", "module", "code", "console-script"]
    target: str
    """The script's path, the module's name or the source code, as it appears in the command."""
    path: Parts = ()
    """For a script, the components of its path relative to the repository's root."""
    search: tuple[Parts, ...] = ((),)
    """The directories of the repository that the command puts on sys.path."""
    is_required: bool = True
    """Whether the command always runs this entry point, using only the packages that are in the image."""


def declared_programs(
    steps: Iterable[CommandStep], root: Path, file_cache: FileCache | None = None
) -> list[EntryPoint]:
    """Return the programs in a command that are console scripts of the repository's own package."""
    names = {step.target for step in steps if step.kind == "program" and not is_interpreter_or_launcher(step.target)}
    if not names:
        return []
    from envbuild.project.readers.console_scripts import console_scripts

    return [EntryPoint("console-script", name, search=()) for name in sorted(names & console_scripts(root, file_cache))]


def entry_points(steps: Iterable[CommandStep], mount: MountedDirectory, root: Path) -> Iterator[EntryPoint]:
    """Yield an entry point for each step that runs Python code in `mount`, which is `root` or a subdirectory of it."""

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
