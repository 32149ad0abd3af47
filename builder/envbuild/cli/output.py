"""Helpers for printing. Results go to standard output, as text or as JSON, and the rest goes to standard error."""

import json
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Annotated

import typer

from envbuild.util.text import printable

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result, or the error, as one JSON object.")]


def print_json(document: Mapping[str, object]) -> None:
    typer.echo(json.dumps(document, indent=2))


def safe_message(text: str) -> str:
    """Replace the control characters in `text`, so that an untrusted file cannot send escape codes to the terminal."""
    return printable(text.replace("\r\n", "\n"), keep="\t\n", replacement="?")


def print_warning(text: str) -> None:
    typer.echo(f"{typer.style('warning:', fg='yellow', bold=True)} {safe_message(text)}", err=True)


def print_suggestions(commands: Sequence[str]) -> None:
    if commands:
        typer.echo(f"\nTry:{indented(commands)}", err=True)


def indented(lines: Sequence[str]) -> str:
    """Format `lines` as an indented list that can be appended to a heading."""
    return "".join(f"\n  {line}" for line in lines)


def shell_line(*argv: object) -> str:
    """Join arguments into a command line, quoted for this machine's shell."""
    texts = [str(argument) for argument in argv]
    return subprocess.list2cmdline(texts) if sys.platform == "win32" else shlex.join(texts)


def gigabytes(size: int) -> str:
    return f"{size / 1e9:.2f} GB"
