"""Prints an error as text or JSON. The advice for a `ResolutionError` is composed here from the error's fields."""

import os
import sys

import typer

from envbuild.cli.output import print_json, print_suggestions, safe_message
from envbuild.errors import BuildFailed, DriverTooOld, EnvbuildError, ResolutionError
from envbuild.model.location import listing
from envbuild.util.redact import redact


def print_error(error: EnvbuildError, command: str, *, as_json: bool) -> None:
    """Print an error, followed by commands to try. `command` is the name of the envbuild command that failed."""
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
        except BrokenPipeError:  # otherwise Python would flush the stream again at exit, and print a second error
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if sys.stdout.isatty():
            return
    typer.echo(f"{typer.style('error:', fg='red', bold=True)} {safe_message(message)}", err=True)
    print_suggestions(suggestions)


def describe(error: EnvbuildError) -> str:
    """Return an error's message. For a `ResolutionError`, add the conflicting lines and advice."""
    if not isinstance(error, ResolutionError):
        return error.message
    sentences = [error.message]
    if error.alternatives and isinstance(error, DriverTooOld):
        sentences.append("Upgrade the driver, or use one of the alternatives.")
    elif error.alternatives:
        sentences.append("Use one of the alternatives.")
    if error.machine_note:
        sentences.append(error.machine_note)

    lines = [" ".join(sentences)]
    if error.lines:
        lines.append(f"These lines conflict:{listing(error.lines)}")
        lines.append(f"Loosen or remove one of them. Or leave the file unchanged: {_overrides(error)}")
    if error.drops_files and error.alternatives:
        lines.append("No single change makes the dependency files work, so the alternatives have only the frameworks.")
    return "\n".join(lines)


def _overrides(error: ResolutionError) -> str:
    if error.culprits and not error.alternatives:
        return (
            "`--with X` allows any compatible version of X, and `--without X` leaves X out. envbuild.yaml has the "
            "same keys."
        )
    return "a spec, --with, --without, --python and --cuda override the file."
