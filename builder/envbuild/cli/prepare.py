"""The first stages of every command that needs a lock or an image, with the output that they print."""

import re

import typer

from envbuild.cli.changes import print_changes
from envbuild.cli.detection import print_detection
from envbuild.cli.options import LockOptions
from envbuild.cli.output import print_warning
from envbuild.cli.plan import print_plan
from envbuild.model.application import Application
from envbuild.model.lock_diff import changes
from envbuild.model.options import Options
from envbuild.pipeline.load import load_project
from envbuild.pipeline.lock import lock_if_project
from envbuild.pipeline.project import FromDetection, FromProjectFile
from envbuild.pipeline.resolution import Locked, Planned, Resolution
from envbuild.pipeline.resolve import resolve, with_gpu_warnings
from envbuild.services import Services


def prepare_resolution(
    options: Options,
    locking: LockOptions,
    services: Services,
    *,
    use_local_gpus: bool = True,
    detect: bool = False,
    quiet: bool = False,
    job: Application | None = None,
) -> Resolution:
    """Load and resolve a project, print its plan, and update its lock file if it keeps one.

    `quiet` prints only the warnings, unless the plan is news to the user. `job` is the command of `envbuild run`.
    """
    detect = detect and not locking.locked
    project = load_project(options, services, lock_file=locking.lock, detect=detect, ships=not job, job=job)
    resolution = with_gpu_warnings(resolve(project, locked=locking.locked, use_local_gpus=use_local_gpus))
    _print_resolution(resolution, quiet=quiet)

    synced = lock_if_project(resolution)
    if project.lock_path and isinstance(synced, Locked) and synced.is_new:
        typer.echo(
            f"{'Updated' if synced.previous else 'Wrote'} {project.lock_path}. Commit it with the project.", err=True
        )
        if synced.previous:
            print_changes(changes(synced.previous, synced.lock), err=True)
    return synced


def _print_resolution(resolution: Resolution, *, quiet: bool) -> None:
    origin, lock_path = resolution.project.origin, resolution.project.lock_path
    is_new_detection = isinstance(origin, FromDetection) and origin.is_new
    if quiet and not is_new_detection and not (lock_path and isinstance(resolution, Planned)):
        _print_warnings(resolution)
        return
    if isinstance(origin, FromDetection):
        print_detection(origin.detection)
    print_plan(resolution, err=True)
    if isinstance(origin, FromProjectFile) and isinstance(resolution, Planned) and not lock_path:
        typer.echo(f"  The options change what {origin.file.path} asks for, so its lock is left alone.", err=True)


def _print_warnings(resolution: Resolution) -> None:
    by_reason: dict[str, list[str]] = {}
    for note in resolution.left_out:
        # An exported environment has dozens of lines for one reason, so their versions and builds are cut.
        name = re.sub(r"^([\w.-]+)=\S*$", r"\1", note.location.text)
        by_reason.setdefault(note.reason, []).append(name or str(note.location))
    for reason, names in by_reason.items():
        typer.echo(f"Left out {', '.join(dict.fromkeys(names))}: {reason}.", err=True)
    for warning in resolution.warnings:
        print_warning(warning)
