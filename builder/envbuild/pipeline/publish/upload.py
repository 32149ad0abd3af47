"""Sending an image to a registry, with its layers compressed.

The engine is not asked to: containerd's store would send the layers uncompressed, and the others each compress in
their own way, so that one lock would have different blobs.
"""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from envbuild.cache.content import Cache
from envbuild.cache.parallel import run_all
from envbuild.image.build.disk import check_room
from envbuild.image.registry.repository import GZIP_LAYER, Descriptor, RemoteImage, Repository
from envbuild.model import labels
from envbuild.pipeline.publish.compression import compress, watched
from envbuild.pipeline.publish.layout import candidate_tag, fixed_tag
from envbuild.runtime.engine import containerd, images
from envbuild.runtime.engine.load import config_name
from envbuild.runtime.engine.saving import save
from envbuild.services import Services

_AT_ONCE = 4
_LARGE = 50 * 10**6
"""Blobs of this size are sent one at a time: GHCR ends an upload after ten minutes, however many share the link."""


def upload(about: dict[str, Any], repository: Repository, services: Services) -> RemoteImage | None:
    """Send an inspected image, with no tag. Its layers come from the store, or from the engine if that lacks one."""
    cache, digests = services.cache, about["RootFS"]["Layers"]
    blobs = _published_blobs(repository, images.labels_of(about))
    for digest in set(digests) - blobs.keys():
        if (blob := _last_blob(cache, digest)) and repository.has(blob):
            blobs[digest] = blob

    with cache.scratch() as directory:
        config, layers = _files(about, [digest for digest in digests if digest not in blobs], directory, services)
        largest_first = sorted(layers, key=lambda digest: -layers[digest].stat().st_size)
        uplink = threading.Lock()
        jobs = [partial(_send, digest, layers[digest], uplink, repository, services) for digest in largest_first]
        blobs |= zip(largest_first, run_all(jobs, cache, workers=_AT_ONCE), strict=True)
        return repository.put_image(config.read_bytes(), [blobs[digest] for digest in digests])


def _files(
    about: dict[str, Any], wanted: Sequence[str], directory: Path, services: Services
) -> tuple[Path, dict[str, Path]]:
    """An image's configuration and some of its layers. What the store lacks, the engine saves into a new directory."""
    cache, digests = services.cache, about["RootFS"]["Layers"]
    config = cache.named(config_name(about["Id"]))
    layers = {digest: cache.path(_hex(digest)) for digest in wanted if cache.has(_hex(digest))}
    lacking = [digest for digest in wanted if digest not in layers]
    if config and not lacking:
        return config, layers
    check_room([(directory, about["Size"])])
    directory.mkdir()
    saved = save(services.engine, about["Id"], directory)
    return saved.config, layers | {digest: saved.layer(digests.index(digest)) for digest in lacking}


def _published_blobs(repository: Repository, said: dict[str, str]) -> dict[str, Descriptor]:
    """By their layers' digests, the compressed blobs of the repository's image of this environment."""
    name = said[labels.NAME]
    tags = (fixed_tag(name, said[labels.LOCK], said.get(labels.CODE)), repository.latest(candidate_tag(name)))
    if not (image := next(filter(None, map(repository.image, tags)), None)):
        return {}
    pairs = zip(image.layers, image.blobs, strict=False)
    return {
        digest: Descriptor(GZIP_LAYER, blob.digest, blob.size)
        for digest, blob in pairs
        if blob.media_type.endswith("gzip") and blob.digest != digest
    }


def _last_blob(cache: Cache, digest: str) -> Descriptor | None:
    """What a layer was last compressed to. Only its description is kept."""
    path = cache.named(f"blob-{_hex(digest)}")
    return msgspec.json.decode(path.read_bytes(), type=Descriptor) if path else None


def _send(digest: str, layer: Path, uplink: threading.Lock, repository: Repository, services: Services) -> Descriptor:
    cache, reporter = services.cache, services.reporter
    with cache.scratch() as packed:
        if layer.name == _hex(digest):
            sha256, path = compress(layer, packed, cache, reporter), packed
        else:  # the engine keeps it compressed, as it came
            sha256, path = layer.name, layer
        blob = Descriptor(containerd.media_type_of(path), f"sha256:{sha256}", path.stat().st_size)
        cache.put([msgspec.json.encode(blob)], f"blob-{_hex(digest)}")
        if not repository.has(blob):
            with (
                uplink if blob.size >= _LARGE else nullcontext(),
                reporter.transfer(f"Send {digest[7:19]}", blob.size) as advance,
                watched(path, cache, advance) as content,
            ):
                repository.upload(blob, content)
        return blob


def _hex(digest: str) -> str:
    return digest.removeprefix("sha256:")
