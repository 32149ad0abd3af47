"""`envbuild lock`."""

from pathlib import Path
from typing import Annotated

import typer

from envbuild import pipeline as project
from envbuild.cli.changes import print_changes
from envbuild.cli.options import VerboseOption, with_options
from envbuild.cli.output import JsonOption, gigabytes, print_json, shell_line
from envbuild.cli.plan import goal_document, print_plan
from envbuild.cli.progress import open_services
from envbuild.errors import BadInput
from envbuild.model import lockfile
from envbuild.model.lock_diff import changes
from envbuild.model.options import Options
from envbuild.pipeline.locking import lock_destination, save_lock


@with_options
def lock(
    options: Options,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="In place of envbuild.lock.")
    ] = None,
    upgrade: Annotated[
        bool, typer.Option("--upgrade", "-U", help="Lock the project afresh, though its lock still answers it.")
    ] = False,
    locked: Annotated[bool, typer.Option("--locked", help="Only check that the project's lock is current.")] = False,
    verbose: VerboseOption = False,
    as_json: JsonOption = False,
) -> None:
    if locked and upgrade:
        raise BadInput("--locked keeps the lock as it is, and --upgrade renews it. Leave one of them out.")
    with open_services(verbose=verbose) as services:
        goal = project.load(options, services, locked=locked, upgrade=upgrade)
        path = lock_destination(goal, output)
        goal = project.warn_of_misfit(goal, services)
        print_plan(goal, err=True)
        goal, old, new = save_lock(goal, path, services)

    differences = changes(old, new) if old else []
    count, size = len(new.files), sum(file.size for file in new.files)
    if as_json:
        written = {"lock": str(path), "sha256": lockfile.digest(new), "files": count, "size": size}
        print_json({**goal_document(goal), **written, "changes": [change._asdict() for change in differences]})
        return
    print_changes(differences)
    if new == old:
        typer.echo(f"{path} is up to date.")
    else:
        typer.echo(f"Locked {count} files ({gigabytes(size)}) in {path}. Build them with:")
        typer.echo("  envbuild make" if path == goal.lock_path else f"  envbuild make --lock {shell_line(path)}")
    if upgrade and goal.project and goal.plan:
        typer.echo(f"Python packages are as of {goal.plan.lock_spec.as_of}; `as-of` in {goal.project.path} moves that.")
