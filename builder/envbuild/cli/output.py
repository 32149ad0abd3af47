"""Results go to standard output, as text or as one JSON object; everything else goes to standard error."""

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
    """Return a message with no control codes, which a stranger's file could otherwise send to the terminal."""
    return printable(text.replace("\r\n", "\n"), keep="\t\n", replacement="?")


def print_warning(text: str) -> None:
    typer.echo(f"{typer.style('warning:', fg='yellow', bold=True)} {safe_message(text)}", err=True)


def print_suggestions(commands: Sequence[str]) -> None:
    if commands:
        typer.echo(f"\nTry:{indented(commands)}", err=True)


def indented(lines: Sequence[str]) -> str:
    """Return the lines that follow a heading, each after a line break."""
    return "".join(f"\n  {line}" for line in lines)


def shell_line(*words: object) -> str:
    """Join words for this machine's shell."""
    texts = [str(word) for word in words]
    return subprocess.list2cmdline(texts) if sys.platform == "win32" else shlex.join(texts)


def gigabytes(size: int) -> str:
    return f"{size / 1e9:.2f} GB"
