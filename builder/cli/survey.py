"""A survey's conclusions, as text and as JSON."""

from typing import TYPE_CHECKING

import typer

from builder.place import one_line
from builder.request import OPTIONS

if TYPE_CHECKING:
    from builder.survey import Draft


def survey_document(draft: "Draft") -> dict[str, object]:
    rows = [{"key": OPTIONS[name].key, "value": value, "evidence": why} for name, value, why in draft.conclusions]
    return {"conclusions": rows, "questions": draft.questions}


def print_survey(draft: "Draft") -> None:
    """Print what stands in for a project file."""
    typer.echo(
        "There is no envbuild.yaml, so this directory was surveyed. `envbuild init` writes one to edit.", err=True
    )
    rows = [(one_line(f"{OPTIONS[name].key}: {value}"), why) for name, value, why in draft.conclusions]
    width = max((len(value) for value, _ in rows), default=0)
    for value, why in rows:
        typer.echo(f"  {value:<{width}}  {why}", err=True)
    print_questions(draft, err=True)


def print_questions(draft: "Draft", *, err: bool = False) -> None:
    for question in draft.questions:
        typer.echo(f"{typer.style('Unsure:', fg='yellow')} {question}", err=err)
