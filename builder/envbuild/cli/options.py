"""Options that several commands share. The request's options are generated from `envbuild.model.options`."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from envbuild.cli.typos import check_typed_request
from envbuild.model.options import OPTIONS, Option, Options


def _declaration(option: Option) -> Any:
    if option.flag is None:
        return typer.Argument(metavar=option.metavar, help=option.help, show_default=False)
    flags = filter(None, [option.flag, option.short_flag])
    return typer.Option(*flags, metavar=option.metavar, help=option.help, rich_help_panel="Request", show_default=False)


def _list_option(flag: str, **details: Any) -> Any:
    return typer.Option(flag, rich_help_panel="A list of images", show_default=False, **details)


PythonOption = Annotated[str | None, _declaration(OPTIONS["python"])]
CudaOption = Annotated[str | None, _declaration(OPTIONS["cuda"])]
CardOption = Annotated[str | None, _declaration(OPTIONS["card"])]
DriverOption = Annotated[str | None, _declaration(OPTIONS["driver"])]
MatrixOption = Annotated[Path | None, _declaration(OPTIONS["matrix"])]
RegistryOption = Annotated[
    str | None,
    typer.Option(
        "--registry",
        metavar="REPO",
        help="The image repository, such as ghcr.io/team/images, or `none`. Default: $ENVBUILD_REGISTRY.",
    ),
]
TagOption = Annotated[
    str | None, typer.Option("--tag", "-t", metavar="NAME", help="The image's name. Default: envbuild:ENVIRONMENT.")
]
NoVerifyOption = Annotated[bool, typer.Option("--no-verify", help="Skip the checks.")]
RequireGpuOption = Annotated[bool, typer.Option("--require-gpu", help="Fail unless the training check runs on a GPU.")]
HoldOption = Annotated[
    bool, typer.Option("--hold", help="Push the image as a candidate, without its tags. `ci promote` adds them.")
]


@dataclass(frozen=True)
class LockOptions:
    """The options that say which lock to use, and whether it may be updated."""

    lock: Annotated[Path | None, typer.Option("--lock", metavar="FILE", help="Use exactly this lock.")] = None
    locked: Annotated[
        bool, typer.Option("--locked", help="Fail if envbuild.lock is missing or stale, instead of updating it.")
    ] = False
    offline: Annotated[bool, typer.Option("--offline", help="Use only cached files, and not the network.")] = False


@dataclass(frozen=True)
class ImageListOptions:
    """The options of commands that work on a list of images."""

    images: Annotated[
        Path | None,
        _list_option(
            "--images",
            metavar="FILE",
            help="The list of images. Default: $ENVBUILD_IMAGES, then images.yaml, then the list in the matrix.",
        ),
    ] = None
    only: Annotated[
        list[str] | None,
        _list_option("--only", metavar="NAMES", help="Only the images with these comma-separated names."),
    ] = None
    summary: Annotated[
        Path | None,
        _list_option(
            "--summary", metavar="FILE", dir_okay=False, help="Append the table of results to a Markdown file."
        ),
    ] = None


@dataclass(frozen=True)
class BatchOptions:
    """The options of `make --all`."""

    every: Annotated[bool, _list_option("--all", help="Make every image in the list, instead of one request.")] = False
    junit: Annotated[
        Path | None, _list_option("--junit", metavar="FILE", dir_okay=False, help="Write the checks as JUnit XML.")
    ] = None
    free: Annotated[
        bool, _list_option("--free", help="Remove each image and its cached files after use, to save disk space.")
    ] = False


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass, such as `Options`, as one parameter. Each field becomes a command-line option.

    If the command has its own parameter with the name of a field, the parameter gets the value and the field is unset.
    """
    own = inspect.signature(command).parameters
    fields: dict[str, list[inspect.Parameter]] = {}
    groups: dict[str, type] = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in own.items():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            fields[name] = [field for field in _parameters_of(parameter.annotation) if field.name not in own]
            flat += fields[name]
        else:
            flat.append(parameter)

    @functools.wraps(command)
    def regrouped(**values: Any) -> None:
        for name, group in groups.items():
            given = {parameter.name: values.pop(parameter.name) for parameter in fields[name]}
            values[name] = _options_from(given) if group is Options else group(**given)
        command(**values)

    signature = inspect.Signature([parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat])
    regrouped.__signature__ = signature  # type: ignore[attr-defined]
    regrouped.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return regrouped


@functools.cache
def _parameters_of(group: type) -> list[inspect.Parameter]:
    if group is not Options:
        return list(inspect.signature(group).parameters.values())
    parameters = []
    for name, option in OPTIONS.items():
        item: Any = Path if option.is_path else str
        kind = {"switch": bool, "value": item | None, "list": list[item] | None}[option.kind]
        default = False if option.kind == "switch" else None
        annotation = Annotated[kind, _declaration(option)]  # type: ignore[valid-type]
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        )
    return parameters


def _options_from(given: dict[str, Any]) -> Options:
    for name, option in OPTIONS.items():
        if option.kind == "list":
            given[name] = tuple(given.get(name) or ())
    options = Options(**given)
    check_typed_request(options)
    return options
