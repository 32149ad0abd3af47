"""`envbuild lock`."""

from pathlib import Path
from typing import Annotated

import typer

from envbuild.cli.changes import print_changes
from envbuild.cli.options import with_options
from envbuild.cli.output import JsonOption, gigabytes, print_json, shell_line
from envbuild.cli.plan import print_plan, resolution_document
from envbuild.cli.progress import open_services
from envbuild.errors import BadInput
from envbuild.model import lockfile
from envbuild.model.lock import LOCK_FILE
from envbuild.model.lock_diff import changes
from envbuild.model.options import PROJECT_FILES, Options
from envbuild.pipeline.load import load_project
from envbuild.pipeline.lock import lock as lock_stage
from envbuild.pipeline.lock_cache import read_if_valid
from envbuild.pipeline.project import FromProjectFile
from envbuild.pipeline.resolution import Locked, Resolution
from envbuild.pipeline.resolve import resolve, with_gpu_warnings


@with_options
def lock(
    options: Options,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The file to write. Default: envbuild.lock.")
    ] = None,
    upgrade: Annotated[
        bool, typer.Option("--upgrade", "-U", help="Ignore the existing lock, and choose every version again.")
    ] = False,
    locked: Annotated[bool, typer.Option("--locked", help="Only check that the project's lock is current.")] = False,
    as_json: JsonOption = False,
) -> None:
    with open_services() as services:
        project = load_project(options, services, detect=False)
        resolution = with_gpu_warnings(resolve(project, locked=locked, upgrade=upgrade, use_local_gpus=False))
        path = output or _default_output(resolution)
        print_plan(resolution, err=True)
        old = read_if_valid(path) if path.is_file() else None
        resolution = lock_stage(resolution, output=path)

    new = resolution.lock
    differences = changes(old, new) if old else []
    count, size = len(new.files), sum(file.size for file in new.files)
    if as_json:
        written = {"lock": str(path), "sha256": lockfile.digest(new), "files": count, "size": size}
        print_json(
            {**resolution_document(resolution), **written, "changes": [change._asdict() for change in differences]}
        )
        return
    print_changes(differences)
    if new == old:
        typer.echo(f"{path} is up to date.")
    else:
        typer.echo(f"Locked {count} files ({gigabytes(size)}) in {path}. Build them with:")
        typer.echo("  envbuild make" if path == project.lock_path else f"  envbuild make --lock {shell_line(path)}")
    if upgrade and project.file and resolution.plan:
        cutoff = resolution.plan.lock_spec.as_of
        typer.echo(f"Python packages are as of {cutoff}. Set `as-of` in {project.file.path} to change that date.")


def _default_output(resolution: Resolution) -> Path:
    """Return envbuild.lock, unless that would replace a project's lock with the lock of other options."""
    project = resolution.project
    if isinstance(origin := project.origin, FromProjectFile):
        if project.lock_path or (isinstance(resolution, Locked) and not origin.has_overrides):
            return origin.file.lock_path
        raise BadInput(
            f"The project's lock holds what {origin.file.path} asks for. Put the options there, or give -o FILE."
        )
    if owner := next(filter(Path.is_file, map(Path, PROJECT_FILES)), None):
        raise BadInput(
            f"{LOCK_FILE} belongs to {owner}, and this is another request. Give -o FILE, or change the project file "
            "and run `envbuild lock` with no request."
        )
    return Path(LOCK_FILE)
