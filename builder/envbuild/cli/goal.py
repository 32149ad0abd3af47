"""The first steps of every command that needs a lock or an image, and what is printed on the way."""

import re

import typer

from envbuild import pipeline as project
from envbuild.cli.changes import print_changes
from envbuild.cli.detection import print_detection
from envbuild.cli.options import LockOptions
from envbuild.cli.output import print_warning
from envbuild.cli.plan import print_plan
from envbuild.model.application import Application
from envbuild.model.lock_diff import changes
from envbuild.model.options import Options
from envbuild.pipeline import Goal
from envbuild.services import Services


def load_goal(
    options: Options,
    locking: LockOptions,
    services: Services,
    *,
    for_this_machine: bool,
    quiet: bool = False,
    may_survey: bool = False,
    ships: bool = True,
    job: Application | None = None,
) -> Goal:
    """Load a goal, print its plan before the slow work, and bring a project's lock up to date.

    `quiet` prints only warnings, unless the project's lock is about to be written.
    """
    goal = project.load(
        options,
        services,
        lock_file=locking.lock,
        locked=locking.locked,
        for_this_machine=for_this_machine,
        may_survey=may_survey,
        ships=ships,
        job=job,
    )
    goal = project.warn_of_misfit(goal, services)
    path_to_write = None if goal.lock else goal.lock_path
    if goal.survey and (goal.is_survey_new or not quiet):
        print_detection(goal.survey)
    if quiet and not path_to_write and not goal.is_survey_new:
        _print_warnings(goal)
    else:
        print_plan(goal, err=True)
        if goal.project and goal.project.has_options and not goal.lock:
            typer.echo(f"  The options change what {goal.project.path} asks for, so its lock is left alone.", err=True)

    goal = project.sync(goal, services)
    if path_to_write and goal.lock:
        typer.echo(f"{'Updated' if goal.previous else 'Wrote'} {path_to_write}. Commit it with the project.", err=True)
        if goal.previous:
            print_changes(changes(goal.previous, goal.lock), err=True)
    return goal


def _print_warnings(goal: Goal) -> None:
    by_reason: dict[str, list[str]] = {}
    for note in goal.left_out:
        # An exported environment has dozens of lines for one reason, so their versions and builds are cut.
        name = re.sub(r"^([\w.-]+)=\S*$", r"\1", note.location.text)
        by_reason.setdefault(note.reason, []).append(name or str(note.location))
    for reason, names in by_reason.items():
        typer.echo(f"Left out {', '.join(dict.fromkeys(names))}: {reason}.", err=True)
    for warning in goal.all_warnings:
        print_warning(warning)
