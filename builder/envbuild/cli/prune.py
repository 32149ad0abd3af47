"""`envbuild prune`."""

import sys
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated

import typer

from envbuild.cli.output import JsonOption, gigabytes, print_json
from envbuild.cli.table import print_table
from envbuild.errors import BadInput
from envbuild.pipeline.prune import PruneSelection, choose, parse_limits, remove
from envbuild.services import Services


class Part(StrEnum):
    STORE = "store"
    IMAGES = "images"


def prune(
    older_than: Annotated[
        str | None,
        typer.Option(metavar="AGE", help="Remove what has not been used for this long, such as 12h, 30d or 8w."),
    ] = None,
    max_size: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE", help="Remove the least recently used items until this much is left, such as 20GB."
        ),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Remove all of envbuild's files and images that are not in use.")
    ] = False,
    only: Annotated[
        Part | None, typer.Option(metavar="PART", help="Prune only `store` (the cache) or only `images`.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Remove without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would be removed.")] = False,
    as_json: JsonOption = False,
) -> None:
    if everything and (older_than or max_size):
        raise BadInput("--all cannot be combined with --older-than or --max-size. Leave one of them out.")
    if everything:
        older_than = "0d"
    elif not (older_than or max_size):
        older_than = "30d"
    limits = parse_limits(older_than or None, max_size)

    with Services() as services:
        selection = choose(limits, services, files=only is not Part.IMAGES, images=only is not Part.STORE)
        if not as_json:
            _show(selection)
        may_ask = sys.stdin.isatty() and not as_json
        removing = bool(selection.to_remove) and not dry_run and (yes or (may_ask and _confirmed()))
        if removing:
            selection = remove(selection, services)

    if as_json:
        to_remove = [{"kind": item.kind, "name": item.name, "size": item.size} for item in selection.to_remove]
        kept = [{"name": name, "reason": reason} for name, reason in selection.kept]
        print_json({"removed" if removing else "would_remove": to_remove, "kept": kept, "bytes": selection.freed})
    elif removing:
        typer.echo(f"Freed {gigabytes(selection.freed)}.")
    elif selection.to_remove:
        typer.echo("Nothing was removed. Add --yes to remove these items.")


def _confirmed() -> bool:
    try:
        return typer.confirm("Remove these items?")
    except typer.Abort:
        return False


def _show(selection: PruneSelection) -> None:
    def date_of(moment: float) -> str:
        return datetime.fromtimestamp(moment, UTC).date().isoformat()

    rows = [
        (item.name, gigabytes(item.size), date_of(item.used)) for item in selection.to_remove if item.kind == "image"
    ]
    if files := [item for item in selection.to_remove if item.kind == "file"]:
        size, used = sum(item.size for item in files), max(item.used for item in files)
        rows.append((f"{len(files)} files in {selection.root}", gigabytes(size), date_of(used)))
    if rows:
        print_table([("TO REMOVE", "SIZE", "LAST USED"), *rows])
    for name, reason in selection.kept:
        typer.echo(f"Keeping {name}: {reason}.")
    typer.echo(f"That frees {gigabytes(selection.freed)}." if rows else "There is nothing to remove.")
