"""Uploading an image to a registry, with its layers compressed.

envbuild does this itself rather than through the engine. containerd's store would send the layers uncompressed, and
other engines each compress differently, so the same lock would give different blobs.
"""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from envbuild.cache import records
from envbuild.cache.parallel import run_all
from envbuild.image.build.disk import check_room
from envbuild.image.registry.repository import RemoteImage, Repository
from envbuild.model import labels, oci
from envbuild.model.oci import GZIP_LAYER, Descriptor
from envbuild.pipeline.publish.compression import compress, watched
from envbuild.pipeline.publish.layout import candidate_tag, fixed_tag
from envbuild.runtime.engine import images
from envbuild.runtime.engine.load import cached_config
from envbuild.runtime.engine.save import save
from envbuild.services import Services

_WORKERS = 4
_LARGE = 50 * 10**6
"""Blobs this large are sent one at a time, since GHCR aborts any upload that takes over ten minutes."""


def upload(inspected: dict[str, Any], repository: Repository, services: Services) -> RemoteImage | None:
    """Upload an inspected image with no tag. Its layers come from the cache, or from the engine if one is missing."""
    cache, digests = services.cache, inspected["RootFS"]["Layers"]
    blobs = _published_blobs(repository, images.labels_of(inspected))
    for digest in set(digests) - blobs.keys():
        if (blob := records.load(cache, _blob_record(digest), Descriptor)) and repository.content.has(blob):
            blobs[digest] = blob

    with cache.scratch() as directory:
        config, layers = _files(inspected, [digest for digest in digests if digest not in blobs], directory, services)
        largest_first = sorted(layers, key=lambda digest: -layers[digest].stat().st_size)
        large_upload_lock = threading.Lock()
        jobs = [
            partial(_send, digest, layers[digest], large_upload_lock, repository, services) for digest in largest_first
        ]
        blobs |= zip(largest_first, run_all(jobs, cache, workers=_WORKERS), strict=True)
        return repository.put_image(config.read_bytes(), [blobs[digest] for digest in digests])


def _files(
    inspected: dict[str, Any], wanted: Sequence[str], directory: Path, services: Services
) -> tuple[Path, dict[str, Path]]:
    """Return the files of an image's configuration and of the `wanted` layers.

    If the cache lacks any of them, the engine exports the image into `directory`, which must not exist yet.
    """
    cache, digests = services.cache, inspected["RootFS"]["Layers"]
    config = cached_config(cache, inspected["Id"])
    layers = {digest: cache.path(_hex(digest)) for digest in wanted if cache.has(_hex(digest))}
    lacking = [digest for digest in wanted if digest not in layers]
    if config and not lacking:
        return config, layers
    check_room([(directory, inspected["Size"])])
    directory.mkdir()
    saved = save(services.engine, inspected["Id"], directory)
    return saved.config, layers | {digest: saved.layer(digests.index(digest)) for digest in lacking}


def _published_blobs(repository: Repository, image_labels: dict[str, str]) -> dict[str, Descriptor]:
    """Return the compressed blobs of this environment's published image, by the digest of the uncompressed layer."""
    name = image_labels[labels.NAME]
    tags = (
        fixed_tag(name, image_labels[labels.LOCK], image_labels.get(labels.CODE)),
        repository.latest(candidate_tag(name)),
    )
    if not (image := next(filter(None, map(repository.image, tags)), None)):
        return {}
    pairs = zip(image.layers, image.blobs, strict=False)
    return {
        digest: Descriptor(GZIP_LAYER, blob.digest, blob.size)
        for digest, blob in pairs
        if blob.media_type.endswith("gzip") and blob.digest != digest
    }


def _blob_record(digest: str) -> str:
    """Return the name of the cache record that describes the blob to which a layer was last compressed."""
    return records.name_for("layer-blob", digest)


def _send(
    digest: str, layer: Path, large_upload_lock: threading.Lock, repository: Repository, services: Services
) -> Descriptor:
    cache, reporter = services.cache, services.reporter
    with cache.scratch() as compressed:
        if layer.name == _hex(digest):
            sha256, path = compress(layer, compressed, cache, reporter), compressed
        else:  # the engine pulled this layer, and stores it compressed
            sha256, path = layer.name, layer
        blob = oci.describe_layer(path, sha256)
        records.save(cache, _blob_record(digest), blob)
        if not repository.content.has(blob):
            with (
                large_upload_lock if blob.size >= _LARGE else nullcontext(),
                reporter.transfer(f"Send {digest[7:19]}", blob.size) as advance,
                watched(path, cache, advance) as content,
            ):
                repository.content.upload(blob, content)
        return blob


def _hex(digest: str) -> str:
    return digest.removeprefix("sha256:")
