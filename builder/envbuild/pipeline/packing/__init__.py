"""Packing the project's files into the cache: the sources of local packages, and the files that `copy` selects."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from envbuild.pipeline.packing.archives import NO_ARCHIVES, Archives
from envbuild.pipeline.resolution import Resolution
from envbuild.util.reporter import Reporter

if TYPE_CHECKING:
    from envbuild.pipeline.packing.local_packages import LocalSource

__all__ = ["NO_ARCHIVES", "Archives", "pack"]


def pack(
    resolution: Resolution,
    reporter: Reporter,
    *,
    editable: bool = False,
    sources: "Sequence[LocalSource] | None" = None,
) -> Archives:
    """Pack the project's files as they are now, and report the files that are left out.

    `editable` means that the image is only for `run`. `sources` is the result of `local_sources`, if the caller has it.
    """
    if application := resolution.project.application:
        from envbuild.pipeline.packing.application import pack_application

        return pack_application(application, resolution, reporter)
    if resolution.local_packages:
        from envbuild.pipeline.packing.local_packages import pack_local_packages

        return pack_local_packages(resolution, reporter, editable=editable, sources=sources)
    return NO_ARCHIVES
