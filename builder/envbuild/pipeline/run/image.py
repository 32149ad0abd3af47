"""Getting the image that `run` and `export sif` use. It is made and verified only if it has not passed here before."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from envbuild.cache import uses
from envbuild.pipeline.image import Image, MakeSettings
from envbuild.pipeline.make import make_image
from envbuild.pipeline.obtain import find_image
from envbuild.pipeline.packing import pack
from envbuild.pipeline.query import ImageQuery
from envbuild.pipeline.resolution import Resolution
from envbuild.pipeline.verify import cached_report
from envbuild.runtime.engine.images import mark_used
from envbuild.util.reporter import SILENT


class Ensured(NamedTuple):
    image: Image
    is_new: bool
    """Whether the image has just been made or verified. If so, its report may be a failure."""


def ensure_image(resolution: Resolution, settings: MakeSettings) -> Ensured:
    """Return an image that has passed its checks on this machine, or else make one."""
    services = resolution.project.services
    if resolution.project.application:
        return Ensured(make_image(resolution, replace(settings, reuse_report=True)), is_new=True)
    for query in _acceptable(resolution, editable=settings.editable):
        image = find_image(query, settings.registry)
        if image and (not settings.verify or cached_report(image, settings)):
            uses.record(services.cache, image.id)
            ensured = Ensured(image, is_new=False)
            break
    else:
        services.reporter.note(f"{'Verifying' if image else 'Making'} {resolution.environment.name}")
        ensured = Ensured(make_image(resolution, settings), is_new=True)
    mark_used(services.engine, ensured.image.id)
    return ensured


def _acceptable(resolution: Resolution, *, editable: bool) -> Iterator[ImageQuery]:
    """Yield a query for each state of the local packages whose image can be used. The present state comes last."""
    sources = None
    if editable and resolution.local_packages:
        from envbuild.pipeline.packing.editable import earlier_archives
        from envbuild.pipeline.packing.local_packages import local_sources

        sources = local_sources(resolution, editable=True)
        yield from (ImageQuery(resolution, archives) for archives in earlier_archives(resolution, sources))
    yield ImageQuery(resolution, pack(resolution, SILENT, editable=editable, sources=sources))
