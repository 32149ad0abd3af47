"""`envbuild run`: a command, a shell or JupyterLab in the image."""

import os
import re
import shlex
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

from builder.cli.goal import load_goal
from builder.cli.options import LockOptions, RegistryOption, VerboseOption, with_options
from builder.cli.output import shell_line
from builder.cli.progress import open_services
from builder.cli.ready import exit_failed, ready_image
from builder.errors import BadInput
from builder.make import MakeOptions
from builder.project.registry import chosen_registry
from builder.request import Request
from builder.workspace import jupyter as lab
from builder.workspace.imports import failing_command_imports
from builder.workspace.run import Job, checked, prepare

_COMMAND = "envbuild.command"
_PROGRAM = re.compile(r"python3?|bash|sh|pip|pytest|jupyter|nvidia-smi|torchrun|.+\.(py|sh)")
_INTERPRETERS = {".py": ("python",), ".sh": ("bash",)}


class Parser(TyperCommand):
    """Keeps the words after `--` apart. The parser would add them to the request."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta[_COMMAND] = tuple(args[cut + 1 :])
        # Before parsing, since the command's own options would be refused first.
        if cut == len(args) and (stray := self._first_program(args)) is not None:
            interpreter = _INTERPRETERS.get(Path(args[stray]).suffix, ())
            line = shlex.join(["envbuild", "run", *args[:stray], "--", *interpreter, *args[stray:]])
            raise BadInput("Put `--` between the request and the command.", [line])
        return super().parse_args(ctx, args[:cut])

    def _first_program(self, args: list[str]) -> int | None:
        take_values = {name for param in self.params if not getattr(param, "is_flag", True) for name in param.opts}
        for place, (before, word) in enumerate(pairwise(["", *args])):
            if before not in take_values and not word.startswith("-") and _PROGRAM.fullmatch(word):
                return place
        return None

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


@with_options
def run(
    context: typer.Context,
    request: Request,
    locking: LockOptions,
    registry: RegistryOption = None,
    jupyter: Annotated[bool, typer.Option("--jupyter", help="Serve JupyterLab on loopback, with a token.")] = False,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="PORT", help="JupyterLab's; else the first free from 8888.")
    ] = None,
    gpus: Annotated[
        str | None, typer.Option(metavar="WHICH", help="all, none, or cards such as 0,2. A GPU image gets all.")
    ] = None,
    env: Annotated[
        list[str] | None, typer.Option("--env", "-e", metavar="NAME[=VALUE]", help="Set a variable, or pass yours on.")
    ] = None,
    volume: Annotated[
        list[str] | None, typer.Option("--volume", "-v", metavar="FOLDER:PLACE[:ro]", help="Mount another directory.")
    ] = None,
    publish: Annotated[
        list[str] | None, typer.Option("--publish", "-p", metavar="[HOST_PORT:]PORT", help="Open a port on loopback.")
    ] = None,
    no_verify: Annotated[
        bool, typer.Option("--no-verify", help="Run even an image that has not passed the checks.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Make the image, but only print the engine's command.")
    ] = False,
    verbose: VerboseOption = False,
) -> None:
    command: tuple[str, ...] = context.meta[_COMMAND]
    if request.copy or request.cmd is not None:
        raise BadInput("--copy and --command are for `make`. `run` mounts this directory, and runs what follows `--`.")
    if port and not jupyter:
        raise BadInput("--port is JupyterLab's. Add --jupyter, or open a port of your own with --publish.")
    if jupyter and command and not command[0].startswith("-"):
        raise BadInput("--jupyter is itself the command. After `--`, give only JupyterLab's own options.")
    job = Job(
        command=command if command or jupyter else ("bash",),
        folder=Path.cwd(),
        # A terminal merges the two outputs and rewrites line ends, which a pipe or a file must not get.
        terminal=all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)),
        gpus=gpus,
        variables=tuple(env or ()),
        volumes=tuple(volume or ()),
        ports=tuple(publish or ()),
    )
    job = checked(job)
    if jupyter:
        lab.plan_server(port)  # a port that is taken should not cost a build
        request = replace(request, packages=(*request.packages, lab.REQUIREMENT))

    with open_services(offline=locking.offline, verbose=verbose) as services:
        goal = load_goal(
            request,
            locking,
            services,
            for_this_machine=True,
            quiet=True,
            may_survey=True,
            ships=False,
            job=job.as_payload(),
        )
        chosen = chosen_registry(registry, goal.project)
        options = MakeOptions(verify=not no_verify, gpus=gpus, live_code=True, registry=chosen)
        job = replace(job, checkout=goal.root if goal.own_folders else None)
        if goal.payload:
            of_project = [f"{name}={value}" for name, value in goal.payload.variables.items()]
            job = replace(job, variables=(*of_project, *job.variables))
        goal = replace(goal, payload=None)
        image = ready_image(goal, options, services)
        if options.verify and (failures := failing_command_imports(job, image, goal, services)):
            exit_failed(failures, "The command cannot start in this image. --no-verify runs it all the same.")
        server = lab.plan_server(port) if jupyter else None
        line = prepare(server.job_for(job) if server else job, image, services)

    if dry_run:
        typer.echo(shell_line(*line))
        return
    if server:
        typer.echo(f"JupyterLab: {typer.style(server.address, bold=True)}", err=True)
        os.environ[lab.TOKEN] = server.token
    _exec(line)


def _exec(line: list[str]) -> NoReturn:
    """Replace this process with the engine's client, so that signals and the exit status are its own."""
    sys.stderr.flush()
    if sys.platform == "win32":  # where exec would hand the console back at once
        signal.signal(signal.SIGINT, lambda number, frame: None)  # the console gives Ctrl-C to the client too
        raise typer.Exit(subprocess.call(line))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited
    os.execvp(line[0], line)
