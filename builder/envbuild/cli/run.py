"""`envbuild run`: a command, a shell or JupyterLab in the image."""

import os
import re
import shlex
import signal
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

from envbuild.cli.options import LockOptions, RegistryOption, with_options
from envbuild.cli.output import shell_line
from envbuild.cli.prepare import prepare_resolution
from envbuild.cli.progress import open_services
from envbuild.cli.ready import exit_failed, ready_image
from envbuild.errors import BadInput
from envbuild.model.options import Options
from envbuild.pipeline.image import MakeSettings
from envbuild.pipeline.registry import chosen_registry
from envbuild.pipeline.run import jupyter as lab
from envbuild.pipeline.run.imports import failing_command_imports
from envbuild.pipeline.run.job import RunJob, checked, prepare
from envbuild.util import process

_COMMAND = "envbuild.command"
_PROGRAM = re.compile(r"python3?|bash|sh|pip|pytest|jupyter|nvidia-smi|torchrun|.+\.(py|sh)")
_INTERPRETERS = {".py": ("python",), ".sh": ("bash",)}


class RunParser(TyperCommand):
    """Separates the command after `--` from the request. The default parser would read both as frameworks."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta[_COMMAND] = tuple(args[cut + 1 :])
        # Before parsing, because the parser would first reject the command's own options.
        if cut == len(args) and (stray := self._first_program(args)) is not None:
            interpreter = _INTERPRETERS.get(Path(args[stray]).suffix, ())
            line = shlex.join(["envbuild", "run", *args[:stray], "--", *interpreter, *args[stray:]])
            raise BadInput("Put `--` between the request and the command.", [line])
        return super().parse_args(ctx, args[:cut])

    def _first_program(self, args: list[str]) -> int | None:
        take_values = {name for param in self.params if not getattr(param, "is_flag", True) for name in param.opts}
        for index, (before, word) in enumerate(pairwise(["", *args])):
            if before not in take_values and not word.startswith("-") and _PROGRAM.fullmatch(word):
                return index
        return None

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


@with_options
def run(
    context: typer.Context,
    options: Options,
    locking: LockOptions,
    registry: RegistryOption = None,
    jupyter: Annotated[bool, typer.Option("--jupyter", help="Serve JupyterLab on loopback, with a token.")] = False,
    port: Annotated[
        int | None,
        typer.Option(
            min=1, max=65535, metavar="PORT", help="JupyterLab's port. Default: the first free one from 8888."
        ),
    ] = None,
    gpus: Annotated[
        str | None,
        typer.Option(metavar="WHICH", help="all, none, or indexes such as 0,2. Default for a GPU image: all."),
    ] = None,
    env: Annotated[
        list[str] | None,
        typer.Option("--env", "-e", metavar="NAME[=VALUE]", help="Set a variable, or pass one on from your shell."),
    ] = None,
    volume: Annotated[
        list[str] | None,
        typer.Option("--volume", "-v", metavar="DIR:PATH[:ro]", help="Mount another directory."),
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
) -> None:
    command: tuple[str, ...] = context.meta[_COMMAND]
    if options.copy or options.command is not None:
        raise BadInput("--copy and --command are for `make`. `run` mounts this directory, and runs what follows `--`.")
    if port and not jupyter:
        raise BadInput("--port applies only to JupyterLab. Add --jupyter, or open another port with --publish.")
    if jupyter and command and not command[0].startswith("-"):
        raise BadInput("--jupyter is itself the command. After `--`, give only JupyterLab's own options.")
    job = RunJob(
        command=command if command or jupyter else ("bash",),
        directory=Path.cwd(),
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
        options = replace(options, packages=(*options.packages, lab.REQUIREMENT))

    with open_services(offline=locking.offline) as services:
        resolution = prepare_resolution(
            options,
            locking,
            services,
            quiet=True,
            detect=True,
            job=job.as_application(),
        )
        chosen = chosen_registry(registry, services, resolution.project)
        settings = MakeSettings(verify=not no_verify, gpus=gpus, editable=True, registry=chosen)
        job = replace(job, checkout=resolution.project.root if resolution.local_packages else None)
        if resolution.project.application:
            of_project = [f"{name}={value}" for name, value in resolution.project.application.variables.items()]
            job = replace(job, variables=(*of_project, *job.variables))
        resolution = resolution.without_application()
        image = ready_image(resolution, settings)
        if settings.verify and (failures := failing_command_imports(job, image, resolution)):
            exit_failed(failures, "The command cannot start in this image. --no-verify runs it anyway.")
        server = lab.plan_server(port) if jupyter else None
        line = prepare(server.job_for(job) if server else job, image)

    if dry_run:
        typer.echo(shell_line(*line))
        return
    if server:
        typer.echo(f"JupyterLab: {typer.style(server.address, bold=True)}", err=True)
        os.environ[lab.TOKEN] = server.token  # the engine's client inherits it
    _exec(line)


def _exec(line: list[str]) -> NoReturn:
    """Replace this process with the engine's client, so that signals and the exit status are its own."""
    sys.stderr.flush()
    if sys.platform == "win32":  # where exec would hand the console back at once
        signal.signal(signal.SIGINT, lambda number, frame: None)  # the console gives Ctrl-C to the client too
        raise typer.Exit(process.start(line).wait())
    process.log_command(line)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited
    os.execvp(line[0], line)
