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
        str | None, typer.Option(metavar="AGE", help="What was last used before this, such as 12h, 30d or 8w.")
    ] = None,
    max_size: Annotated[
        str | None, typer.Option(metavar="SIZE", help="What was used longest ago, until this is left, such as 20GB.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Everything that is ours and not in use.")] = False,
    only: Annotated[Part | None, typer.Option(metavar="PART", help="store or images.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Remove it without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show it.")] = False,
    as_json: JsonOption = False,
) -> None:
    if everything and (older_than or max_size):
        raise BadInput("--all takes no age or size. Leave one of them out.")
    if everything:
        older_than = "0d"
    elif not (older_than or max_size):
        older_than = "30d"
    limits = parse_limits(older_than or None, max_size)

    with Services() as services:
        chosen = choose(limits, services, files=only is not Part.IMAGES, images=only is not Part.STORE)
        if not as_json:
            _show(chosen)
        may_ask = sys.stdin.isatty() and not as_json
        removing = bool(chosen.going) and not dry_run and (yes or (may_ask and _confirmed()))
        if removing:
            chosen = remove(chosen, services)

    if as_json:
        going = [{"kind": item.kind, "name": item.name, "size": item.size} for item in chosen.going]
        kept = [{"name": name, "reason": reason} for name, reason in chosen.kept]
        print_json({"removed" if removing else "would_remove": going, "kept": kept, "bytes": chosen.freed})
    elif removing:
        typer.echo(f"Freed {gigabytes(chosen.freed)}.")
    elif chosen.going:
        typer.echo("Nothing was removed. --yes removes it.")


def _confirmed() -> bool:
    try:
        return typer.confirm("Remove it?")
    except typer.Abort:
        return False


def _show(chosen: PruneSelection) -> None:
    def day(moment: float) -> str:
        return datetime.fromtimestamp(moment, UTC).date().isoformat()

    rows = [(item.name, gigabytes(item.size), day(item.used)) for item in chosen.going if item.kind == "image"]
    if files := [item for item in chosen.going if item.kind == "file"]:
        size, used = sum(item.size for item in files), max(item.used for item in files)
        rows.append((f"{len(files)} files in {chosen.root}", gigabytes(size), day(used)))
    if rows:
        print_table([("TO REMOVE", "SIZE", "LAST USED"), *rows])
    for name, reason in chosen.kept:
        typer.echo(f"Keeping {name}: {reason}.")
    typer.echo(f"That frees {gigabytes(chosen.freed)}." if rows else "There is nothing to remove.")
