"""The `envbuild` command, and the one place where a failure becomes a message and an exit status."""

import atexit
import gc
import signal
import sys
from importlib import import_module
from typing import Annotated, NamedTuple, NoReturn

import typer

from envbuild import __version__
from envbuild.cli.failure import print_error
from envbuild.errors import BadInput, EnvbuildError, from_os_error


class _Command(NamedTuple):
    module: str
    """In this package. It is imported only for its own commands, so that each starts quickly."""
    attribute: str
    """A function, or a group of commands."""
    summary: str


_COMMANDS = {
    "init": _Command(
        "init", "init", "Write envbuild.yaml from this directory's files, code and history, and this machine's card."
    ),
    "make": _Command("make", "make", "Find, pull or build an image, and prove that it trains."),
    "run": _Command(
        "run", "run", "Run a command, or a shell, in the image: with this directory, the GPU and your own user id."
    ),
    "export": _Command(
        "export", "export", "Write a devcontainer, a Compose file, an Apptainer image, or a job for a cluster."
    ),
    "pull": _Command(
        "pull",
        "pull",
        "Get a published image that answers the request, and prove that it trains here. It never builds.",
    ),
    "push": _Command(
        "push",
        "push",
        "Publish an image with its report and SBOM. It is verified first, unless it has passed on this machine.",
    ),
    "lock": _Command("lock", "lock", "Pin every file of an environment by sha256, and show what changed."),
    "render": _Command("render", "render", "Write a Dockerfile, with all that a plain `docker build` needs."),
    "resolve": _Command(
        "resolve", "resolve", "Show what a request would get, and why. Needs no network and no engine."
    ),
    "list": _Command(
        "releases",
        "list_releases",
        "Show the known releases, and the GPU stack that each would get; or images. The options keep those that fit.",
    ),
    "sbom": _Command("sbom", "sbom", "Write a CycloneDX bill of materials for a request, a lock or an image."),
    "diff": _Command("diff", "diff", "Show how two locks or images differ."),
    "prune": _Command(
        "prune",
        "prune",
        "Free disk: the store's files and envbuild's own images. By default, those unused for 30 days.",
    ),
    "verify": _Command(
        "verify", "verify", "Prove that an image or an environment trains, and that its GPU path is whole."
    ),
    "doctor": _Command(
        "doctor", "doctor", "Check this machine from the card up to a container, with the fix for each fault."
    ),
    "explain": _Command(
        "explain", "explain", "Name the cause of a failure from its log, with the line that shows it and the fix."
    ),
    "bench": _Command(
        "bench", "bench", "Find out why a GPU is no faster: time two models on CPU and GPU, or watch your own job."
    ),
    "ci": _Command("ci", "app", "Build and publish a list of images on GitHub Actions or GitLab CI."),
    "matrix": _Command("matrix", "app", "Keep the compatibility facts true."),
}


def main() -> NoReturn:
    # A CI runner's stop request unwinds like Ctrl-C, so containers and partial files are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Searching for garbage while modules load, and once more at the end, would take a fifth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    name = next((word for word in sys.argv[1:] if not word.startswith("-")), "")
    try:
        sys.exit(_app_for(name)(prog_name="envbuild", standalone_mode=False))
    except EnvbuildError as error:
        _fail(error, name)
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "envbuild")
        _fail(BadInput(f"{error.format_message()}\n`{command} --help` shows the usage."), name)
    except OSError as error:
        _fail(from_os_error(error), name)


def _app_for(name: str) -> typer.Typer:
    """Return the app with this command, or with the summaries of all if there is none of that name."""
    app = typer.Typer(
        help="Turn a framework version into a GPU environment that is proven to train.",
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(_top)
    if name not in _COMMANDS:
        for other, command in _COMMANDS.items():
            app.command(other, help=command.summary)(lambda: None)
        return app

    command = _COMMANDS[name]
    module = import_module(f"envbuild.cli.{command.module}")
    target = getattr(module, command.attribute)
    if isinstance(target, typer.Typer):
        app.add_typer(target, name=name, help=command.summary)
    else:
        app.command(name, help=command.summary, cls=getattr(module, f"{name.title()}Parser", None))(target)
    return app


def _top(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    if version:
        typer.echo(f"envbuild {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def _fail(error: EnvbuildError, command: str) -> NoReturn:
    own = sys.argv[: sys.argv.index("--")] if "--" in sys.argv else sys.argv
    print_error(error, command, as_json="--json" in own)
    sys.exit(error.exit_status)
