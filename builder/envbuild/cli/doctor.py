"""`envbuild doctor`."""

import textwrap
from collections.abc import Mapping
from dataclasses import asdict
from typing import Annotated

import typer

from envbuild.checks.target import open_interpreter
from envbuild.cli.output import JsonOption, print_json
from envbuild.cli.progress import ConsoleReporter
from envbuild.cli.report import print_advice, print_report, report_json
from envbuild.diagnose.doctor.checks import Finding, run_checks
from envbuild.diagnose.doctor.environment import examine
from envbuild.diagnose.doctor.gather import gather
from envbuild.errors import VERIFICATION_FAILED

_COLOURS = {"passed": "green", "warning": "yellow", "failed": "red", "skipped": None}


def doctor(
    interpreter: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Also check this Python environment, and suggest an image to replace it."),
    ] = None,
    image: Annotated[
        str | None, typer.Option(help="The local image for the GPU test. No image is ever pulled.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    target = None if interpreter is None else open_interpreter(interpreter)
    state = gather(image)
    findings = run_checks(state)
    machine = asdict(state)
    machine["smi"]["cards"] = machine["smi"].pop("gpus")
    checks = [{"name": name, **finding._asdict()} for name, finding in findings.items()]
    document: dict[str, object] = {"checks": checks, "machine": machine}
    failed = any(finding.status == "failed" for finding in findings.values())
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


def _print_findings(findings: Mapping[str, Finding]) -> None:
    width = max(map(len, findings))
    indent = " " * (width + 11)
    for name, finding in findings.items():
        status = typer.style(f"{finding.status:<7}", fg=_COLOURS[finding.status])
        typer.echo(f"{status}  {name:<{width}}  {finding.detail}")
        if finding.fix:
            typer.echo(textwrap.indent(textwrap.fill(f"Fix: {finding.fix}", 88, break_on_hyphens=False), indent))
    failures = [name for name, finding in findings.items() if finding.status == "failed"]
    if len(failures) > 1:
        typer.echo(f"\nStart with {failures[0]}: later failures often follow from an earlier one.")
    elif findings["container-gpu"].status == "passed" and not failures:
        typer.echo("\nThis machine can run GPU images.")
