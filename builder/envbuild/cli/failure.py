"""An error as text or JSON. A refusal's facts become advice here, and nowhere else."""

import os
import sys

import typer

from envbuild.cli.output import print_json, print_suggestions, safe_message
from envbuild.errors import BuildFailed, DriverTooOld, EnvbuildError, ResolutionError
from envbuild.model.location import listing
from envbuild.util.redact import redact


def print_error(error: EnvbuildError, command: str, *, as_json: bool) -> None:
    """Print an error of one of envbuild's commands, with the commands to try."""
    if isinstance(error, BuildFailed) and error.log:
        from envbuild.cli.explain import print_causes_of

        print_causes_of(error.log)
    message = redact(describe(error))
    next_command = "init" if command == "init" else "make"
    suggestions = [*(options.as_command(next_command) for options in error.alternatives), *map(redact, error.commands)]
    if as_json:
        try:
            document = {"code": error.code, "message": message, "alternatives": suggestions, **error.details}
            print_json({"error": document})
        except BrokenPipeError:  # or Python would try again as it ends, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if sys.stdout.isatty():
            return
    typer.echo(f"{typer.style('error:', fg='red', bold=True)} {safe_message(message)}", err=True)
    print_suggestions(suggestions)


def describe(error: EnvbuildError) -> str:
    """Return an error's cause, and for a refusal what to do about it."""
    if not isinstance(error, ResolutionError):
        return error.message
    sentences = [error.message]
    if error.alternatives and isinstance(error, DriverTooOld):
        sentences.append("Upgrade the driver, or take one of the alternatives.")
    elif error.alternatives:
        sentences.append("Take one of the alternatives.")
    if error.machine_note:
        sentences.append(error.machine_note)

    lines = [" ".join(sentences)]
    if error.lines:
        lines.append(f"The lines that take part:{listing(error.lines)}")
        lines.append(f"Loosen or remove one. Or keep the file as it is: {_overrides(error)}")
    if error.drops_files and error.alternatives:
        lines.append("No one change makes the files work, so the alternatives have frameworks alone.")
    return "\n".join(lines)


def _overrides(refusal: ResolutionError) -> str:
    if refusal.culprits and not refusal.alternatives:
        return (
            "`--with X` takes any version that fits, and `--without X` none. envbuild.yaml has keys of the same names."
        )
    return "a spec, --with, --without, --python and --cuda override it."
