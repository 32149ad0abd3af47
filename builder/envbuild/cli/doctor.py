"""`envbuild doctor`."""

import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from envbuild.checks.target import open_interpreter
from envbuild.cli.output import JsonOption, print_json
from envbuild.cli.progress import ConsoleReporter
from envbuild.cli.report import print_advice, print_report, report_json
from envbuild.diagnose.doctor.environment import examine
from envbuild.diagnose.doctor.gather import gather
from envbuild.diagnose.doctor.judge import DoctorFinding, judge
from envbuild.errors import VERIFICATION_FAILED

_COLOURS = {"passed": "green", "warning": "yellow", "failed": "red", "skipped": None}


def doctor(
    interpreter: Annotated[
        str | None, typer.Option(metavar="PATH", help="Go on to this Python environment, and say how to replace it.")
    ] = None,
    image: Annotated[str | None, typer.Option(help="The local image to start with a GPU. None is ever pulled.")] = None,
    as_json: JsonOption = False,
) -> None:
    target = None if interpreter is None else open_interpreter(interpreter)
    state = gather(image)
    findings = judge(state)
    machine = asdict(state)
    machine["smi"]["cards"] = machine["smi"].pop("gpus")
    document: dict[str, object] = {"checks": [asdict(finding) for finding in findings], "machine": machine}
    failed = any(finding.status == "failed" for finding in findings)
    if not as_json:
        _print_findings(findings)
    if target:
        examination = examine(target, state, ConsoleReporter())
        failed |= examination.report.level == "failed"
        document |= {"environment": report_json(examination.report), "command": examination.command}
        if as_json:
            print_advice(examination.report)
        else:
            typer.secho(f"\n{target.name}", bold=True)
            print_report(examination.report)
            typer.echo(
                f"\nTo replace this environment with an image:\n  {examination.command}"
                if examination.command
                else "\nNo image replaces this environment on this machine. `envbuild list` shows what is known."
            )
    if as_json:
        print_json(document)
    if failed:
        raise typer.Exit(VERIFICATION_FAILED)


def _print_findings(findings: Sequence[DoctorFinding]) -> None:
    width = max(len(finding.name) for finding in findings)
    indent = " " * (width + 11)
    for finding in findings:
        status = typer.style(f"{finding.status:<7}", fg=_COLOURS[finding.status])
        typer.echo(f"{status}  {finding.name:<{width}}  {finding.detail}")
        if finding.fix:
            typer.echo(textwrap.indent(textwrap.fill(f"Fix: {finding.fix}", 88, break_on_hyphens=False), indent))
    failures = [finding.name for finding in findings if finding.status == "failed"]
    if len(failures) > 1:
        typer.echo(f"\nStart with {failures[0]}: later faults often follow from an earlier one.")
    elif any(finding.name == "container-gpu" and finding.status == "passed" for finding in findings) and not failures:
        typer.echo("\nThis machine can run GPU images.")
