"""`envbuild matrix check` and `envbuild matrix refresh`."""

from pathlib import Path
from typing import Annotated

import typer

from envbuild.ci.matrix.check import disagreements, unresolvable
from envbuild.ci.matrix.matrix_file import index_for, refresh_file
from envbuild.cli.options import MatrixOption
from envbuild.cli.output import JsonOption, print_json, print_warning
from envbuild.cli.progress import ConsoleReporter
from envbuild.errors import VERIFICATION_FAILED
from envbuild.matrix import load
from envbuild.matrix.consistency import inconsistencies
from envbuild.model.platform import LINUX_AMD64

app = typer.Typer()


@app.command()
def check(
    online: Annotated[bool, typer.Option("--online", help="Also compare the matrix with the wheels on PyPI.")] = False,
    matrix: MatrixOption = None,
    as_json: JsonOption = False,
) -> None:
    """Validate the matrix, and resolve every release in it."""
    facts = load(matrix)
    releases = sum(len(framework.releases) for framework in facts.frameworks.values())
    problems = list(inconsistencies(facts)) or list(unresolvable(facts))
    if online:
        with ConsoleReporter().step(f"Reading {releases} releases on PyPI"):
            problems += disagreements(facts, index_for(facts, LINUX_AMD64))
    if as_json:
        print_json({"releases": releases, "online": online, "problems": problems})
    elif problems:
        typer.echo("\n".join(problems))
    elif online:
        typer.echo(f"The matrix is valid, and its {releases} releases resolve and agree with PyPI.")
    else:
        typer.echo(f"The matrix is valid, and its {releases} releases resolve.")
    if problems:
        raise typer.Exit(VERIFICATION_FAILED)


@app.command()
def refresh(
    matrix: Annotated[
        Path | None,
        typer.Option("--matrix", metavar="FILE", help="Your own matrix. A new file starts as a copy of envbuild's."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the diff and write nothing.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Add new releases from their wheels' metadata, and show the diff."""
    path, written, added, left_out, diff = refresh_file(matrix, LINUX_AMD64, ConsoleReporter(), dry_run=dry_run)
    if as_json:
        print_json({"matrix": str(path), "written": written, "added": added, "left_out": left_out, "diff": diff})
        return
    if diff:
        typer.echo(diff)
    for reason in left_out:
        print_warning(f"Left out {reason}.")
    verb = "Would add" if dry_run else "Added"
    summary = f"{verb} {', '.join(added)}." if added else "Nothing to add."
    typer.echo(f"{summary} Wrote {path}." if written else summary, err=True)
