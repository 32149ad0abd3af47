"""Printing an image that was made, pulled or pushed, as text or JSON."""

import typer

from envbuild.cli.output import gigabytes, indented, print_json
from envbuild.cli.plan import resolution_document
from envbuild.cli.report import print_advice, print_report, report_json
from envbuild.errors import VERIFICATION_FAILED
from envbuild.image.render.workspace import memory_variables
from envbuild.model.report import Check
from envbuild.pipeline.image import Image
from envbuild.pipeline.resolution import Resolution
from envbuild.runtime.engine.client import program_of
from envbuild.runtime.engine.launch import mount_options

_SOURCES = {"built": "built now", "pulled": "pulled now", "local": "already here"}

_EXPECTED = ("ignored", "dockerignore", "generated")
"""The reasons for leaving a file out that will not surprise the user."""


def print_image(image: Image, *, as_json: bool, with_plan: bool = True) -> None:
    """Print the image's report and how to use the image. Exit if it failed its checks."""
    resolution = image.resolution if with_plan else None
    if as_json:
        print_json(_document(image, resolution))
        print_advice(image.report)
    else:
        print_report(image.report)
        _print_summary(image, resolution)
    if image.report.level == "failed":
        raise typer.Exit(VERIFICATION_FAILED)


def _document(image: Image, resolution: Resolution | None) -> dict[str, object]:
    document: dict[str, object] = {"image": image.name, "source": image.source, "size": image.size}
    if resolution:
        document |= resolution_document(resolution)
    if layer := image.archives.application:
        document["project"] = {
            "files": layer.files,
            "left_out": {name: why for name, why in layer.left_out.items() if why not in _EXPECTED},
            "ignored": {name: why for name, why in layer.left_out.items() if why in _EXPECTED},
            "command": layer.command,
            "source": layer.source,
            "revision": layer.revision,
        }
    if image.archives.left_out:
        document["local_packages"] = {name: {"left_out": paths} for name, paths in image.archives.left_out.items()}
    if image.repairs:
        document["repairs"] = [str(repair) for repair in image.repairs]
    if image.published:
        document |= {"pushed": image.published.references, "digest": image.published.digest}
    warnings = [*(resolution.warnings if resolution else ()), *image.warnings, *image.report.warnings]
    return {**document, "name": image.environment.name, **report_json(image.report), "warnings": warnings}


def _is_about_project(check: Check, resolution: Resolution | None) -> bool:
    """Return whether a check is about the user's own command or code, so that a rebuild would not change its result."""
    package, _, step = check.name.rpartition(".")
    return step in ("command", "code") or bool(resolution and package in resolution.local_packages)


def _print_summary(image: Image, resolution: Resolution | None) -> None:
    engine = image.services.engine
    program = program_of(engine)
    typer.echo(f"\n{typer.style(image.name, bold=True)}  {gigabytes(image.size)}, {_SOURCES[image.source]}")
    typer.echo(f"  {image.environment.description}")
    for repair in image.repairs:
        typer.echo(f"  Repaired with {repair}.")
    if image.report.level == "failed":
        typer.echo("  The image failed verification, so envbuild will not push it.")
        if not all(_is_about_project(check, resolution) for check in image.report.failures):
            typer.echo("  `make --rebuild` builds it again, and `envbuild lock --upgrade` renews a project's lock.")
        typer.echo("  To look inside:")
        typer.echo(f"  {program} run --rm -it {image.name} bash")
        return

    gpus = "--gpus all" if program == "docker" else "--device nvidia.com/gpu=all"
    argv = [program, "run --rm -it"]
    if image.environment.gpu:
        argv.append(gpus)
        argv += [f"-e {name}={value}" for name, value in memory_variables(image.environment).items()]
    argv += mount_options(engine)
    argv.append("--shm-size 2g" if image.has_project_files else '--shm-size 2g -v "${PWD}:/work"')
    typer.echo(f"  {' '.join(argv)} {image.name}")
    if image.report.level == "gpu-ready":
        typer.echo(f"  Leave out {gpus} on a machine that has no GPU.")
    if image.published:
        typer.echo(f"\nPushed as:{indented(image.published.references)}")
