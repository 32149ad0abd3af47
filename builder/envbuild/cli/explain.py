"""The `envbuild explain` command, and helpers that explain the output of a failed build or check in the same way."""

import io
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from envbuild.cli.output import JsonOption, print_json
from envbuild.errors import BadInput

if TYPE_CHECKING:
    from envbuild.diagnose.explain import Cause

_UNKNOWN = (
    "No known cause was found in this log. The cause often appears well before the last error, so pass the whole "
    "output, including standard error (`2>&1`). To check the machine itself, run `envbuild doctor`."
)


def explain(
    log: Annotated[Path | None, typer.Argument(help="A log file. Without one, or with -, standard input.")] = None,
    as_json: JsonOption = False,
) -> None:
    from envbuild.diagnose.explain import explain_stream
    from envbuild.diagnose.logs.text import decode

    if log is not None and str(log) != "-":
        stream = log.open("rb")
    elif sys.stdin is None or (log is None and sys.stdin.isatty()):
        raise BadInput("Give a log: `envbuild explain train.log`, or `python train.py 2>&1 | envbuild explain`.")
    else:
        stream = cast(io.BufferedReader, sys.stdin.buffer)
    with decode(stream) as text:
        causes = explain_stream(text)
    if as_json:
        print_json({"causes": [_document(cause) for cause in causes]})
        if not causes:
            typer.echo(_UNKNOWN, err=True)
    else:
        typer.echo(_describe(causes) if causes else _UNKNOWN)


def print_causes_of(log: str) -> None:
    """Print the causes of failure that a log shows on standard error. Prints nothing if no cause is recognised."""
    if causes := _problems_in(log):
        typer.echo(f"\n{_describe(causes)}", err=True)


def causes_document(log: str) -> list[dict[str, object]]:
    """Return the causes of failure that a log shows, for JSON output."""
    return [_document(cause) for cause in _problems_in(log)]


def _problems_in(log: str) -> list["Cause"]:
    from envbuild.diagnose import explain as logs  # every `make` imports this module, and few fail

    return [cause for cause in logs.explain(log) if cause.id != logs.HARMLESS]


def _document(cause: "Cause") -> dict[str, object]:
    fix = cause.fix + (f" Or build a matching image: `{cause.command}`" if cause.command else "")
    return {
        "id": cause.id,
        "summary": cause.summary,
        "evidence": cause.evidence,
        "fix": fix,
        "command": cause.command,
        "certain": cause.certain,
    }


def _describe(causes: Sequence["Cause"]) -> str:
    blocks = []
    for index, cause in enumerate(causes):
        sure, unsure = ("Cause", "Likely cause") if index == 0 else ("Also", "Or perhaps")
        rows = {"Shown by": cause.evidence, "Fix": textwrap.fill(cause.fix, 100, break_on_hyphens=False)}
        if cause.command:
            rows["Or run"] = cause.command
        heading = typer.style(f"{sure if cause.certain else unsure}: {cause.id}", bold=True)
        lines = [f"  {label:<9} " + text.replace("\n", "\n" + " " * 12) for label, text in rows.items()]
        blocks.append("\n".join([heading, f"  {cause.summary}", *lines]))
    return "\n\n".join(blocks)
