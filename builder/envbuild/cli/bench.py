"""The `envbuild bench` command."""

import sys
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from envbuild.cli import bench_output as output
from envbuild.cli.explain import print_causes_of
from envbuild.cli.output import JsonOption, print_json
from envbuild.cli.progress import ConsoleReporter
from envbuild.diagnose.bench.figures import JobRun
from envbuild.diagnose.bench.measure import measure
from envbuild.diagnose.bench.verdict import judge_job, judge_models
from envbuild.errors import VERIFICATION_FAILED, BadInput
from envbuild.matrix import load
from envbuild.resolver.specs import framework_named

_MAX_SECONDS = 24 * 60 * 60
_OUTPUT_LINES = 20


def bench(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[IMAGE] [-- COMMAND...]", help="A local image. After --, the command of your own job to watch."
        ),
    ] = None,
    interpreter: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="A Python interpreter or environment, on this machine or inside IMAGE."),
    ] = None,
    framework: Annotated[str | None, typer.Option(help="The framework to time, if several are installed.")] = None,
    seconds: Annotated[
        float | None,
        typer.Option(help="Seconds to time each model and batch size (default 1), or to watch your job (default 300)."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    image, command = _split(arguments or [])
    if seconds is not None and not 0 < seconds <= _MAX_SECONDS:
        raise BadInput(f"--seconds takes a number above 0, and up to {_MAX_SECONDS}.")
    name = None if framework is None else framework_named(load(), framework)
    target, result = measure(
        image,
        interpreter,
        command=command,
        directory=Path.cwd(),
        framework=name,
        seconds=seconds,
        reporter=ConsoleReporter(),
    )

    if isinstance(result, JobRun):
        verdict, document, drawing = judge_job(result), output.job_document(result), output.draw_job(result)
        if last := result.output.splitlines()[-_OUTPUT_LINES:]:
            typer.echo("The job's last lines:\n" + textwrap.indent("\n".join(last), "  "), err=True)
        failure = result.output if result.status else None
    else:
        verdict, document, drawing = judge_models(result), output.models_document(result), output.draw_models(result)
        stopped = next((run for run in (result.cpu, result.gpu) if run and run.error), None)
        failure = f"{stopped.log}\n{stopped.error}" if stopped else None
    if as_json:
        print_json({"target": target, **document, **output.verdict_document(verdict)})
    else:
        typer.echo(f"{drawing}\n\n{output.describe_verdict(verdict)}")
    if failure is not None:
        print_causes_of(failure)
        raise typer.Exit(VERIFICATION_FAILED)


def _split(arguments: list[str]) -> tuple[str | None, list[str]]:
    """Split the arguments into the image and the job's command. The parser drops `--`, so it is found in `sys.argv`."""
    count = len(sys.argv) - sys.argv.index("--") - 1 if "--" in sys.argv else 0
    own, command = arguments[: len(arguments) - count], arguments[len(arguments) - count :]
    if len(own) > 1 or ("--" in sys.argv and not command):
        raise BadInput("Give at most one image, and put your job after `--`: envbuild bench IMAGE -- python train.py")
    return next(iter(own), None), command
