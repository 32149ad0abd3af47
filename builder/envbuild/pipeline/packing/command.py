"""Checking, before anything is built, that the image will contain every file that its command needs."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.model.application import WORKDIR, Application
from envbuild.model.location import one_line, some_of
from envbuild.pipeline.packing.arguments import uncopied_arguments
from envbuild.project.command import CommandStep, MountedDirectory, parse_command
from envbuild.project.files.incomplete import empty_submodules, reject_lfs_pointers, submodule_advice
from envbuild.util.reporter import SILENT, Reporter


def check_command_files(
    application: Application,
    root: Path,
    copied: Collection[Path],
    installed: Collection[Path],
    reporter: Reporter = SILENT,
) -> None:
    """Raise BadInput if a script, module or argument file is missing. `installed` are the local packages' files.

    With no `copy`, the project is expected from a mount, so the scripts only have to exist.
    """
    reject_lfs_pointers(root, copied)
    mount = MountedDirectory(root)
    named = [path.resolve() for path in application.paths]
    if empty := [path for path in empty_submodules(root) if any(map(path.is_relative_to, named))]:
        reporter.warn(submodule_advice(root, empty))
    steps = parse_command(application.command, mount, application.variables)
    steps = [step for step in steps if step.is_required and not step.may_be_created]
    for step in steps:
        if step.kind == "directory" or not (path := mount.host_path(step.path)):
            continue
        name = one_line(step.target)
        if not os.path.exists(path):  # noqa: PTH110  (never raises)
            if step.kind != "shell" or "/" in step.target or step.target.endswith(".sh"):  # bash also searches PATH
                where = one_line(str(path.parent))
                raise BadInput(f"The command runs {name}, which is not in {where}. A path starts from {root}.")
        elif application.paths and path.is_file() and not _is_among(path, copied):
            raise BadInput(f"The command runs {name}, which `copy` does not take. Add that file to `copy`.")
    _check_modules(steps, mount, copied if application.paths else None, installed)
    if application.paths:
        _check_arguments(steps, mount, copied, reporter)


def _check_arguments(
    steps: Sequence[CommandStep], mount: MountedDirectory, copied: Collection[Path], reporter: Reporter
) -> None:
    files = sorted(set(uncopied_arguments(steps, mount, lambda path: _is_among(path, copied))))
    names = {file: file.path.relative_to(mount.root).as_posix() for file in files}
    if needed := [name for file, name in names.items() if file.is_needed]:
        raise BadInput(
            f"The command names {some_of(needed, 5)}, which `copy` does not take. Name that file itself under `copy`, "
            f"as with `--copy {one_line(needed[0])}`: it is then taken even if it is ignored or hidden. If the job "
            f"mounts it, give the command a path outside {WORKDIR}."
        )
    if names:
        reporter.warn(
            f"The command names {some_of([*names.values()], 5)}, which is not copied. The job must mount or write it."
        )


def _check_modules(
    steps: Sequence[CommandStep], mount: MountedDirectory, copied: Collection[Path] | None, installed: Collection[Path]
) -> None:
    from envbuild.detection.code import ProjectCode
    from envbuild.detection.entry_points import entry_points
    from envbuild.detection.tree import walk

    root = mount.root
    if not (started := [*entry_points(steps, mount, root)]):
        return
    try:
        tree = walk(root, with_ignored=True)
    except BadInput:  # too large to read; verification still follows the imports in the image
        return
    code = ProjectCode(tree, (), (), started)
    if copied is None:  # no image will hold these files, so no check there can compile them
        for path in sorted(code.required_by_command):
            if line := code.source(path).python_2_line:
                name = one_line(path.relative_to(root).as_posix())
                raise BadInput(f"The command needs {name}, and line {line} is Python 2. Convert it, as with 2to3.")
        return
    missing = [path for path in code.required_by_command if path not in installed and not _is_among(path, copied)]
    if missing := sorted(filter(Path.is_file, missing)):
        names = some_of([path.relative_to(root).as_posix() for path in missing], 5)
        raise BadInput(f"The command imports {names}, which `copy` does not take. Add those files to `copy`.")


def _is_among(path: Path, copied: Collection[Path]) -> bool:
    """Return whether the path is copied. For a symbolic link, its target must be copied too."""
    resolved = path.parent.resolve() / path.name if path not in copied else path
    return resolved in copied and (not resolved.is_symlink() or resolved.resolve() in copied)
