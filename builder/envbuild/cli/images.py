"""Lists the published or local images, for `envbuild list --registry` and `--local`."""

from collections.abc import Sequence

import typer

from envbuild.cli.output import gigabytes, print_json
from envbuild.cli.plan import serves_document
from envbuild.cli.report import print_report, report_json
from envbuild.cli.table import print_table, span
from envbuild.image.registry.address import RegistryAddress
from envbuild.matrix.versions import major, numbers
from envbuild.model.request import Request
from envbuild.pipeline.publish.layout import open_repository
from envbuild.pipeline.publish.listing import ImageFilter, ImageSummary, local, published
from envbuild.services import Services


def list_images(
    request: Request, registry: RegistryAddress | None, services: Services, *, reports: bool, as_json: bool
) -> None:
    """Print the images in `registry` that match the request, or the local images if `registry` is None."""
    wanted = ImageFilter(request, services.matrix)
    if registry:
        found = list(published(open_repository(registry), wanted, with_reports=reports))
    else:
        found = list(local(services, wanted, with_reports=reports))
    where = str(registry) if registry else "The engine"
    if as_json:
        print_json({"registry": where if registry else None, "images": [_document(image) for image in found]})
    elif found:
        _print(found)
    else:
        typer.echo(f"{where} has no matching image made by envbuild.")


def _document(image: ImageSummary) -> dict[str, object]:
    environment, gpu = image.environment, image.environment.gpu
    return {
        "name": environment.name,
        "tags": image.tags,
        "digest": image.digest,
        "lock": image.lock,
        "frameworks": [{"name": framework.name, "version": framework.version} for framework in environment.frameworks],
        "python": environment.python,
        "cuda": gpu and gpu.cuda,
        "cudnn": gpu and gpu.cudnn,
        "serves": gpu and serves_document(gpu),
        "size": image.size,
        "created": image.created,
        "level": image.level,
        **({"report": report_json(image.report)} if image.report else {}),
    }


def _print(found: Sequence[ImageSummary]) -> None:
    rows = [("TAG", "LEVEL", "SIZE", "BUILT", "DRIVER", "GPUS", "OTHER TAGS")]
    for image in found:
        gpu, (tag, *others) = image.environment.gpu, image.tags or (image.digest[7:19],)
        capabilities = sorted(gpu.native + gpu.jit, key=numbers) if gpu else []
        driver = f"{major(gpu.driver)}+" if gpu else ""
        size = gigabytes(image.size)
        rows.append((tag, image.level, size, image.created, driver, span(capabilities), ", ".join(others)))
    print_table(rows)
    for image, row in zip(found, rows[1:], strict=True):
        if image.report:
            typer.secho(f"\n{row[0]}", bold=True)
            print_report(image.report)
