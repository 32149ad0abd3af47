"""The table of envbuild's commands, and the handler that turns an error into a message and an exit status."""

import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Annotated, NamedTuple, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_group

from envbuild import __version__
from envbuild.cli.failure import print_error
from envbuild.cli.verbose import verbose_option
from envbuild.errors import BadInput, EnvbuildError, from_os_error


class _Command(NamedTuple):
    """Where a command is defined. Only the module of the command that runs is imported, to keep start-up fast."""

    module: str
    """The name of a module in this package."""
    attribute: str
    """The name of the module's function, or of its `typer.Typer` if the command has subcommands."""
    summary: str
    parser: str | None = None
    """The name of the module's `TyperCommand` subclass, if the command parses the arguments after `--` itself."""


_COMMANDS = {
    "init": _Command("init", "init", "Write envbuild.yaml from this project's files and this machine's GPU."),
    "make": _Command("make", "make", "Reuse, pull or build an image, and verify that it can train a model."),
    "run": _Command(
        "run",
        "run",
        "Run a command or a shell in the image, as your own user, with the GPU and this directory mounted.",
        parser="RunParser",
    ),
    "export": _Command(
        "export",
        "export",
        "Write a devcontainer, a Compose file, an Apptainer image, or a job for a cluster.",
        parser="ExportParser",
    ),
    "pull": _Command(
        "pull", "pull", "Download a published image that matches the request, and verify it here. Never builds."
    ),
    "push": _Command(
        "push",
        "push",
        "Publish an image with its report and SBOM. Verifies the image first, unless it has passed on this machine.",
    ),
    "lock": _Command("lock", "lock", "Pin every file of an environment by sha256, and show what changed."),
    "render": _Command("render", "render", "Write a Dockerfile and the other files that a plain `docker build` needs."),
    "resolve": _Command(
        "resolve", "resolve", "Show which versions a request would get, and why. Needs no network or container engine."
    ),
    "list": _Command(
        "releases",
        "list_releases",
        "List the known framework releases with their CUDA versions, or list images. The options filter the list.",
    ),
    "sbom": _Command("sbom", "sbom", "Write a CycloneDX bill of materials for a request, a lock or an image."),
    "diff": _Command("diff", "diff", "Show how two locks or images differ."),
    "prune": _Command(
        "prune",
        "prune",
        "Free disk space by removing cached files and envbuild's images. By default, only those unused for 30 days.",
    ),
    "verify": _Command(
        "verify",
        "verify",
        "Check that an image or an environment can train a model, and that its GPU libraries work.",
        parser="VerifyParser",
    ),
    "doctor": _Command(
        "doctor", "doctor", "Check this machine's GPU, driver and container engine, and show how to fix each problem."
    ),
    "explain": _Command(
        "explain", "explain", "Read the log of a failure, and show the cause, the line that reveals it, and the fix."
    ),
    "bench": _Command(
        "bench",
        "bench",
        "Find out why the GPU is not faster than the CPU, by timing two models on both or by watching your own job.",
    ),
    "ci": _Command("ci", "app", "Build and publish a list of images on GitHub Actions or GitLab CI."),
    "matrix": _Command("matrix", "app", "Check or update the compatibility matrix."),
}


def main() -> NoReturn:
    """Run the command in `sys.argv`, and exit. An expected failure is printed without a traceback."""
    name = next((argument for argument in sys.argv[1:] if not argument.startswith("-")), "")
    try:
        sys.exit(load_program(name)(prog_name="envbuild", standalone_mode=False))
    except EnvbuildError as error:
        _fail(error, name)
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "envbuild")
        _fail(BadInput(f"{error.format_message()}\n`{command} --help` shows the usage."), name)
    except OSError as error:
        _fail(from_os_error(error), name)


def load_program(name: str) -> TyperGroup:
    """Return the `envbuild` program with only the command `name`. For any other name, it lists all the commands."""
    app = typer.Typer(
        help="Turn a framework version into a GPU environment that is proven to train.",
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(_top_level)
    if name not in _COMMANDS:
        for other, command in _COMMANDS.items():
            app.command(other, help=command.summary)(lambda: None)
        return get_group(app)

    command = _COMMANDS[name]
    module = import_module(f"envbuild.cli.{command.module}")
    target = getattr(module, command.attribute)
    if isinstance(target, typer.Typer):
        app.add_typer(target, name=name, help=command.summary)
    else:
        parser = getattr(module, command.parser) if command.parser else None
        app.command(name, help=command.summary, cls=parser)(target)
    program = get_group(app)
    for leaf in _leaf_commands(program):
        leaf.params.append(verbose_option())
    return program


def _leaf_commands(group: TyperGroup) -> Iterator[TyperCommand]:
    for command in group.commands.values():
        if isinstance(command, TyperGroup):
            yield from _leaf_commands(command)
        elif isinstance(command, TyperCommand):
            yield command


def _top_level(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    if version:
        typer.echo(f"envbuild {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def _fail(error: EnvbuildError, command: str) -> NoReturn:
    own_arguments = sys.argv[: sys.argv.index("--")] if "--" in sys.argv else sys.argv
    print_error(error, command, as_json="--json" in own_arguments)
    sys.exit(error.exit_status)
