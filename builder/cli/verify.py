"""`envbuild verify`."""

from pathlib import Path
from typing import Annotated

import typer

from builder.cli.options import MatrixOption
from builder.cli.output import JsonOption, print_json, print_warning
from builder.cli.progress import ConsoleReporter
from builder.cli.report import print_advice, print_report, report_json
from builder.errors import VERIFICATION_FAILED
from builder.files import write_output
from builder.matrix import load
from builder.matrix.cards import find_card
from builder.verify.junit import junit_xml
from builder.verify.subject import Subject


def verify(
    image: Annotated[str | None, typer.Argument(help="A local image, built by envbuild or not.")] = None,
    interpreter: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="A Python or its environment here; with IMAGE or --ssh, the Python there."),
    ] = None,
    ssh: Annotated[str | None, typer.Option(metavar="HOST", help="A machine, as USER@HOST:PORT or any part.")] = None,
    ssh_config: Annotated[
        Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="In place of ~/.ssh/config.")
    ] = None,
    card: Annotated[
        str | None, typer.Option(help="A card that it must serve: a name, a capability or a cloud instance.")
    ] = None,
    require_gpu: Annotated[bool, typer.Option("--require-gpu", help="Fail unless training ran on a GPU.")] = False,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write the checks as JUnit XML.")
    ] = None,
    matrix_file: MatrixOption = None,
    as_json: JsonOption = False,
) -> None:
    subject = Subject(image, interpreter, ssh, ssh_config)
    matrix = load(matrix_file)
    wanted = None
    if card is not None and card.strip().lower() != "any":
        wanted, warnings = find_card(matrix, card)
        for warning in warnings:
            print_warning(warning)
    if junit:
        # Now, so that a bad path costs no wait and an earlier run's file cannot pass for this one's.
        write_output(junit, b"")
    report = subject.verify(matrix=matrix, require_gpu=require_gpu, card=wanted, reporter=ConsoleReporter())
    if junit:
        write_output(junit, junit_xml(report, subject.name))
    if as_json:
        print_json({"image": image, "source": "local", "target": subject.name, **report_json(report)})
        print_advice(report)
    else:
        print_report(report)
    if report.level == "failed":
        raise typer.Exit(VERIFICATION_FAILED)
