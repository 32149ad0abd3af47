"""The `envbuild list` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from envbuild.cli.options import CardOption, CudaOption, DriverOption, MatrixOption, PythonOption
from envbuild.cli.output import JsonOption, print_json, print_warning
from envbuild.cli.plan import serves_document
from envbuild.cli.progress import open_services
from envbuild.cli.table import print_table, span
from envbuild.errors import BadInput
from envbuild.matrix.versions import major, numbers
from envbuild.model.options import Options
from envbuild.pipeline.registry import required_registry
from envbuild.resolver.candidates import shared_pythons
from envbuild.resolver.catalog import CatalogRow, catalog_rows
from envbuild.resolver.parse import parse_request


def list_releases(
    specs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SPEC]...", help='Only these frameworks or versions, such as tf or "torch>=2".', show_default=False
        ),
    ] = None,
    card: CardOption = None,
    driver: DriverOption = None,
    python: PythonOption = None,
    cuda: CudaOption = None,
    every_patch: Annotated[
        bool, typer.Option("--all", help="Show every patch release, and not only the best of each minor version.")
    ] = False,
    local: Annotated[bool, typer.Option("--local", help="List the local images, instead of releases.")] = False,
    published: Annotated[
        bool, typer.Option("--published", help="List the images in the configured registry, instead of releases.")
    ] = False,
    registry: Annotated[
        str | None, typer.Option(metavar="REPO", help="List the images in this registry, instead of releases.")
    ] = None,
    report: Annotated[bool, typer.Option("--report", help="Also show each image's verification report.")] = False,
    matrix: MatrixOption = None,
    as_json: JsonOption = False,
) -> None:
    if local and (published or registry):
        raise BadInput("--local cannot be combined with --published or --registry. Leave one of them out.")
    with open_services() as services:
        services.use_matrix(matrix)
        names = tuple(specs or services.matrix.frameworks)
        options = Options(specs=names, python=python, cuda=cuda, card=card, driver=driver)
        request = parse_request(options, services.matrix)
        if local or published or registry or report:
            from envbuild.cli.images import list_images

            address = None if local else required_registry(registry, services, Path())
            list_images(request, address, services, reports=report, as_json=as_json)
            return
        found = list(catalog_rows(services.matrix, request, every_patch=every_patch))

    if as_json:
        print_json({"releases": [_document(entry) for entry in found], "warnings": request.warnings})
        return
    for warning in request.warnings:
        print_warning(warning)
    if not found:
        typer.echo(
            "No known release matches. Run `envbuild resolve` with the same arguments to see why, and what would work."
        )
        return
    rows = [("FRAMEWORK", "VERSION", "DATE", "PYTHON", "CUDA", "CUDNN", "DRIVER", "GPUS", "NOTES")]
    print_table([*rows, *map(_row, found)])


def _document(entry: CatalogRow) -> dict[str, object]:
    release, choice, gpu = entry
    return {
        "framework": release.name,
        "version": release.version,
        "date": release.release.date.isoformat(),
        "python": shared_pythons(choice.releases),
        "cuda": gpu and gpu.cuda,
        "cudnn": gpu and gpu.cudnn,
        "fit": choice.fit,
        "serves": gpu and serves_document(gpu),
        "builds": [{"cuda": build.cuda, "cudnn": build.cudnn, "index": build.index} for build in release.builds],
        "runs_on": {name: str(versions) for name, versions in release.runs_on.items()},
        "missing": choice.missing,
    }


def _row(entry: CatalogRow) -> tuple[str, ...]:
    release, choice, gpu = entry
    stack = ("",) * 4
    if gpu:
        stack = (gpu.cuda, gpu.cudnn, f"{major(gpu.driver)}+", span(sorted(gpu.native + gpu.jit, key=numbers)))
    return (
        release.name,
        release.version,
        release.release.date.isoformat(),
        span(shared_pythons(choice.releases)),
        *stack,
        "; ".join(_notes(entry)),
    )


def _notes(entry: CatalogRow) -> Iterator[str]:
    release, choice, gpu = entry
    if not gpu:
        yield "CPU only"
    for other in choice.releases:
        if other is not release:
            yield f"on {other}"
    if choice.fit == "jit":
        yield "by PTX"
    if choice.pytorch_build:
        yield "PyTorch's index"
    if choice.missing:
        yield "cannot be built for a GPU"
    if toolkits := {build.cuda for build in release.builds if build.cuda != choice.builds[release.name].cuda}:
        yield f"also CUDA {', '.join(sorted(toolkits, key=numbers))}"
