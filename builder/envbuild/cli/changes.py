"""Prints the differences between two locks."""

from collections.abc import Sequence

import typer

from envbuild.model.lock_diff import Change


def print_changes(changes: Sequence[Change], *, err: bool = False) -> None:
    width = max((len(change.name) for change in changes), default=0)
    for change in changes:
        versions = " -> ".join(filter(None, [change.old, change.new]))
        remarks = [] if change.kind in ("python", "environment") else [change.kind]
        if change.build_tool:
            remarks.append("build tool, not in the image")
        origin = f"  ({', '.join(remarks)})" if remarks else ""
        typer.echo(f"  {_sign(change)} {change.name:<{width}}  {versions}{origin}", err=err)


def _sign(change: Change) -> str:
    if not change.old:
        return typer.style("+", fg="green")
    if not change.new:
        return typer.style("-", fg="red")
    return typer.style("~", fg="yellow")
