"""Printing the requirements that were detected in a directory, as text or JSON."""

from typing import TYPE_CHECKING

import typer

from envbuild.model.location import one_line
from envbuild.model.options import OPTIONS

if TYPE_CHECKING:
    from envbuild.detection import Detection


def detection_document(detection: "Detection") -> dict[str, object]:
    rows = [{"key": OPTIONS[name].key, "value": value, "evidence": why} for name, value, why in detection.conclusions]
    return {"conclusions": rows, "questions": detection.questions}


def print_detection(detection: "Detection") -> None:
    """Print each detected requirement with its evidence."""
    typer.echo(
        "There is no envbuild.yaml, so the requirements were detected. `envbuild init` writes them to a file.", err=True
    )
    rows = [(one_line(f"{OPTIONS[name].key}: {value}"), why) for name, value, why in detection.conclusions]
    width = max((len(value) for value, _ in rows), default=0)
    for value, why in rows:
        typer.echo(f"  {value:<{width}}  {why}", err=True)
    print_questions(detection, err=True)


def print_questions(detection: "Detection", *, err: bool = False) -> None:
    for question in detection.questions:
        typer.echo(f"{typer.style('Unsure:', fg='yellow')} {question}", err=err)
