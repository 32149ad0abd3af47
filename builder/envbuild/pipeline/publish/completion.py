"""Adding the blobs that containerd's image store skips when it pulls an image.

That store does not download a layer that it has unpacked already, even if it got the layer as another blob, as it
does for every layer that envbuild built here. The pulled image then runs, but the engine cannot describe it, save it
or build on it. See https://github.com/moby/moby/issues/49784; engines with its fix download every blob themselves.
"""

from collections.abc import Sequence, Set
from pathlib import Path

from envbuild.errors import BuildFailed
from envbuild.image.build.disk import check_room
from envbuild.image.build.image import tar_stream
from envbuild.image.registry.repository import RemoteImage, Repository
from envbuild.model.oci import GZIP_LAYER, Descriptor
from envbuild.pipeline.publish.compression import compress
from envbuild.runtime.engine import containerd, images
from envbuild.runtime.engine.known_layers import KnownLayers
from envbuild.runtime.engine.load import send_archive
from envbuild.services import Services

_DOCKER_LAYER = "application/vnd.docker.image.rootfs.diff.tar.gzip"


def complete(repository: Repository, image: RemoteImage, downloaded: Set[str], services: Services) -> None:
    """Load the blobs that the engine skipped while pulling an image.

    This also records which blobs the image has, so that a later build on top of it sends only the new layers.
    `downloaded` holds the short IDs of the blobs that the engine fetched itself.
    """
    engine, known_layers = services.engine, KnownLayers(services.engine)
    if not known_layers.is_containerd:
        return
    reference = f"{repository.address}@{image.top.digest}"

    def is_complete() -> bool:
        return images.is_complete(images.inspect_if_readable(engine, reference) or {})

    skipped = []
    if not is_complete():
        present = known_layers.blobs
        skipped = [blob for blob in image.blobs if blob.digest[7:19] not in downloaded and blob.digest not in present]
    _add_blobs(reference, repository, image, skipped, services)
    if not is_complete():
        images.untag(engine, reference)
        raise BuildFailed(f"The engine lost layers of {reference} while pulling it. Run the command again.")


def _add_blobs(
    reference: str, repository: Repository, image: RemoteImage, blobs: Sequence[Descriptor], services: Services
) -> None:
    cache, layers = services.cache, dict(zip((blob.digest for blob in image.blobs), image.layers, strict=False))
    described = [
        Descriptor(blob.media_type.replace(_DOCKER_LAYER, GZIP_LAYER), blob.digest, blob.size) for blob in image.blobs
    ]
    check_room([(cache.root, sum(blob.size for blob in blobs))])
    with cache.scratch() as directory:
        directory.mkdir()
        files = [_fetch(blob, layers.get(blob.digest, ""), directory, repository, services) for blob in blobs]
        archive = containerd.supplement_archive(reference, image.top.media_type, image.manifest, described, files)
        send_archive(services.engine, tar_stream(cache, archive))


def _fetch(blob: Descriptor, layer: str, directory: Path, repository: Repository, services: Services) -> Path:
    """Write a blob to a file. Compressing the cached layer gives the same bytes if envbuild pushed the blob."""
    cache, reporter = services.cache, services.reporter
    path, cached = directory / blob.digest.removeprefix("sha256:"), layer.removeprefix("sha256:")
    if cached.isalnum() and cache.has(cached) and compress(cache.path(cached), path, cache, reporter) == path.name:
        return path
    with reporter.transfer(f"Fetch {path.name[:12]}", blob.size) as advance:
        repository.content.download(blob, path, advance)
    return path
