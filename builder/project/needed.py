"""Refusing a command that needs a file of the project which the image would lack."""

import os
import posixpath
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path, PurePosixPath

from builder.errors import BadInput
from builder.model.payload import WORKDIR
from builder.place import one_line


def check_needed(command: Sequence[str], root: Path, copied: Collection[Path], installed: Collection[Path]) -> None:
    """Check the command's scripts, and what they always import. `installed` are the files of own packages."""
    starts = [module for option, module in pairwise(command) if option == "-m"]
    for at, word in enumerate(command):
        name = PurePosixPath(posixpath.normpath(word).removeprefix(f"{WORKDIR}/"))
        if name.suffix not in (".py", ".sh") or name.is_absolute() or word.startswith("-"):
            continue
        path = root / name
        if os.path.isfile(path):  # noqa: PTH113  (never raises)
            if not _is_among(path, copied):
                raise BadInput(f"The command runs {word}, which `copy` does not take. Name that file under `copy`.")
            starts += [str(name)] if name.suffix == ".py" else []
        elif at == 1 and command[0].startswith("python"):
            raise BadInput(f"The command runs {one_line(word)}, which is not in {root}. A path starts from there.")

    if starts and (missing := _missing_modules(starts, root, copied, installed)):
        names = ", ".join(one_line(path.relative_to(root).as_posix()) for path in missing[:5])
        raise BadInput(f"The command imports {names}, which `copy` does not take. Name that under `copy`.")


def _missing_modules(
    starts: list[str], root: Path, copied: Collection[Path], installed: Collection[Path]
) -> list[Path]:
    from builder.survey.code import Code
    from builder.survey.tree import walk

    try:
        tree = walk(root, with_ignored=True)
    except BadInput:  # too large to read, which verification warns of
        return []
    left = {
        path for path in tree.sources if path.suffix == ".py" and path not in installed and not _is_among(path, copied)
    }
    return sorted(left & Code(tree, (), ()).needed_by(starts)) if left else []


def _is_among(path: Path, copied: Collection[Path]) -> bool:
    """A link counts only with the file that it leads to."""
    whole = path.parent.resolve() / path.name if path not in copied else path
    return whole in copied and (not whole.is_symlink() or whole.resolve() in copied)
