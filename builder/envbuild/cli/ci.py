"""The `envbuild ci` commands. Each is one step of a pipeline that publishes images, and can also be run by hand."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from envbuild.ci.init import write_pipeline
from envbuild.ci.jobs import plan_pipeline
from envbuild.ci.locking import lock_all
from envbuild.ci.promoting import promote_all
from envbuild.cli.image_list import left_out_document, print_outcomes, read_list
from envbuild.cli.options import ImageListOptions, MatrixOption, RegistryOption, with_options
from envbuild.cli.output import JsonOption, indented, print_json, print_warning, shell_line
from envbuild.cli.progress import open_services
from envbuild.cli.table import markdown_table, print_table
from envbuild.image.render.pipelines import github_matrix, gitlab_child
from envbuild.pipeline.publish.layout import open_repository
from envbuild.pipeline.registry import chosen_registry, required_registry
from envbuild.util.files import append_text

app = typer.Typer()


class Service(StrEnum):
    GITHUB = "github"
    GITLAB = "gitlab"


@app.command()
def init(
    service: Annotated[Service, typer.Argument(metavar="[SERVICE]", help="github or gitlab.")] = Service.GITHUB,
    install: Annotated[
        str | None,
        typer.Option(
            metavar="PKG",
            help="The pip requirement that installs envbuild in the pipeline. Default: this installation's source.",
        ),
    ] = None,
    images: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The list of images. Default: images.yaml.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace pipeline files that exist.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write a CI pipeline into this repository, and a list of images if the repository has none."""
    written = write_pipeline(Path(), service, images, install, force=force)
    steps = ["envbuild ci plan", "envbuild ci lock"]
    if images:
        steps = [f"{step} --images {shell_line(images)}" for step in steps]
    if as_json:
        print_json({"files": [path.as_posix() for path in written], "next": steps})
        return
    typer.echo("\n".join(f"Wrote {path}" for path in written))
    if service is Service.GITLAB:
        typer.echo("In .gitlab-ci.yml, add `include: .gitlab/images.yml`.")
    typer.echo(f"\nEdit the list, run these, and commit it all:{indented(steps)}")


@app.command()
@with_options
def lock(
    listing: ImageListOptions,
    upgrade: Annotated[bool, typer.Option("--upgrade", "-U", help="Also update the locks that already exist.")] = False,
    matrix: MatrixOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write each listed image's lock and Dockerfile into images/, next to the list."""
    with open_services() as services:
        listed = read_list(listing, matrix, services, must_be_yours=True, upgrade=upgrade)
        outcomes = list(lock_all(listed.entries, services, upgrade=upgrade))
    if not listing.only and (unlisted := listed.unlisted()):
        print_warning(
            f"{listed.directory} also has {', '.join(unlisted)}, which the list no longer includes. You can delete "
            "them."
        )
    print_outcomes("Locks", listed, outcomes, summary=listing.summary, as_json=as_json)


@app.command()
@with_options
def plan(
    listing: ImageListOptions,
    registry: RegistryOption = None,
    service: Annotated[
        Service | None,
        typer.Option("--format", metavar="SERVICE", help="Print a matrix for github, or a child pipeline for gitlab."),
    ] = None,
    gpu: Annotated[bool, typer.Option("--gpu", help="Only the GPU images.")] = False,
    matrix: MatrixOption = None,
    as_json: JsonOption = False,
) -> None:
    """Expand the list of images, skip those that the registry already has, and divide the rest among CI jobs."""
    with open_services() as services:
        address = chosen_registry(registry, services, Path())
        listed = read_list(listing, matrix, services)
    jobs, published = plan_pipeline(listed.entries, address, service=service or Service.GITHUB, gpu_only=gpu)

    lines = {entry.name: str(entry.location.line) for entry in listed.entries}
    rows = [("IMAGE", "LINE", "PLAN", "DETAIL")]
    rows += [(name, lines[name], "build", f"job {job.name}") for job in jobs for name in job.images]
    rows += [(name, lines[name], "skip", f"{address} has it") for name in sorted(published)]
    rows += [(location.text, str(location.line), "leave out", reason) for location, _, reason in listed.left_out]
    if listing.summary:
        append_text(listing.summary, markdown_table("Plan", rows))
    text = gitlab_child(jobs) if service is Service.GITLAB else github_matrix(jobs)
    if as_json:
        document: dict[str, object] = {
            "jobs": [{"name": job.name, "images": job.images} for job in jobs],
            "published": sorted(published),
            "left_out": left_out_document(listed),
        }
        if service:
            document["pipeline"] = text
        print_json(document)
        return
    print_table(rows, err=bool(service))
    if not address:
        typer.echo("No registry is set, so nothing is skipped.", err=True)
    if service:
        typer.echo(text, nl=False)


@app.command()
@with_options
def promote(
    listing: ImageListOptions,
    registry: RegistryOption = None,
    require_gpu: Annotated[
        bool, typer.Option("--require-gpu", help="Promote a GPU image only if it has a report of training on a GPU.")
    ] = False,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Also move tags back to these locks' images, even if newer images were published since."
        ),
    ] = False,
    matrix: MatrixOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add the final tags to the candidate images that `make --push --hold` has pushed."""
    with open_services() as services:
        reporter = services.reporter
        repository = open_repository(required_registry(registry, services, Path()))
        listed = read_list(listing, matrix, services)
        outcomes = list(promote_all(listed.entries, repository, reporter, require_gpu=require_gpu, force=force))
    print_outcomes("Published", listed, outcomes, summary=listing.summary, as_json=as_json)
