"""Refusing, before anything is built, a command that needs a file which the image would lack."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from builder.command import MountedDirectory, Step, parse_command
from builder.errors import BadInput
from builder.model.payload import Payload
from builder.place import one_line, some_of


def check_needed(payload: Payload, root: Path, copied: Collection[Path], installed: Collection[Path]) -> None:
    """Check the command's scripts, and what they always import. `installed` are the files of local packages.

    With no `copy`, the project is expected from a mount, so the scripts only have to exist.
    """
    mount = MountedDirectory(root)
    steps = parse_command(payload.command, mount, payload.variables)
    steps = [step for step in steps if step.is_required and not step.may_be_created]
    for step in steps:
        if step.kind == "directory" or not (path := mount.host_path(step.path)):
            continue
        name = one_line(step.target)
        if not os.path.exists(path):  # noqa: PTH110  (never raises)
            if step.kind != "shell" or "/" in step.target or step.target.endswith(".sh"):  # bash also searches PATH
                where = one_line(str(path.parent))
                raise BadInput(f"The command runs {name}, which is not in {where}. A path starts from {root}.")
        elif payload.paths and path.is_file() and not _is_among(path, copied):
            raise BadInput(f"The command runs {name}, which `copy` does not take. Name that file under `copy`.")
    _check_modules(steps, mount, copied if payload.paths else None, installed)


def _check_modules(
    steps: Sequence[Step], mount: MountedDirectory, copied: Collection[Path] | None, installed: Collection[Path]
) -> None:
    from builder.survey.code import Code
    from builder.survey.entry_points import entry_points
    from builder.survey.tree import walk

    root = mount.root
    if not (started := [*entry_points(steps, mount, root)]):
        return
    try:
        tree = walk(root, with_ignored=True)
    except BadInput:  # too large to read; verification still follows the imports in the image
        return
    code = Code(tree, (), (), started)
    if copied is None:  # no image will hold these files, so no check there can compile them
        for path in sorted(code.required_by_command):
            if line := code.source(path).python_2_line:
                name = one_line(path.relative_to(root).as_posix())
                raise BadInput(f"The command needs {name}, and line {line} is Python 2. Convert it, as with 2to3.")
        return
    missing = [path for path in code.required_by_command if path not in installed and not _is_among(path, copied)]
    if missing := sorted(filter(Path.is_file, missing)):
        names = some_of([path.relative_to(root).as_posix() for path in missing], 5)
        raise BadInput(f"The command imports {names}, which `copy` does not take. Name that under `copy`.")


def _is_among(path: Path, copied: Collection[Path]) -> bool:
    """A link counts only with the file that it leads to."""
    whole = path.parent.resolve() / path.name if path not in copied else path
    return whole in copied and (not whole.is_symlink() or whole.resolve() in copied)
