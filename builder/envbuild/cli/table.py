"""Formats tables as aligned text, or as Markdown for a CI job's summary. The first row holds the headings."""

import re
from collections.abc import Sequence

import typer

Rows = Sequence[Sequence[str]]


def aligned(rows: Rows) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def print_table(rows: Rows, *, err: bool = False) -> None:
    typer.echo("\n".join(aligned(rows)), err=err)


def markdown_table(title: str, rows: Rows) -> str:
    heading, *body = rows
    lines = [
        _markdown_row([cell.capitalize() for cell in heading]),
        "|---" * len(heading) + "|",
        *map(_markdown_row, body),
    ]
    return f"### {title}\n\n" + "\n".join(lines) + "\n\n"


def span(values: Sequence[str]) -> str:
    """Format sorted values as a range, such as `3.9-3.12`."""
    return "-".join(dict.fromkeys([*values[:1], *values[-1:]]))


def _markdown_row(cells: Sequence[str]) -> str:
    escaped = [re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(cell.split())) for cell in cells]
    return f"| {' | '.join(escaped)} |"
