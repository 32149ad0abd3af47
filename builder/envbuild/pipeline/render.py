"""`envbuild render`, which writes a build context for a plain `docker build`."""

from pathlib import Path

from envbuild.image.build.context import write_context
from envbuild.model import labels
from envbuild.pipeline.lock import ensure_locked, offering_alternatives
from envbuild.pipeline.packing import pack
from envbuild.pipeline.resolution import Resolution


def render_context(resolution: Resolution, directory: Path) -> str:
    """Write the Dockerfile and every file that it needs into the directory, and return the image's usual tag."""
    services, lock = resolution.project.services, ensure_locked(resolution).lock
    with services.cache.in_use(), offering_alternatives(resolution):
        archives = pack(resolution, services.reporter)
        write_context(
            lock,
            directory,
            cache=services.cache,
            sources=services.sources,
            reporter=services.reporter,
            code=archives.packages,
            packed=archives.application,
        )
    application_labels = labels.application_labels(archives.application) if archives.application else {}
    return labels.tag_of(labels.labels_for(lock) | application_labels)
