"""When each image was last wanted. Podman records nothing of the kind, and containerd's store only a first tagging."""

import hashlib

from envbuild.cache.content import Cache


def record(cache: Cache, image: str) -> None:
    """Note that an image is wanted now. `image` is an id, not a name."""
    cache.put([image.encode()])


def last(cache: Cache, image: str) -> float:
    """When that last was, or 0."""
    path = cache.path(hashlib.sha256(image.encode()).hexdigest())
    return path.stat().st_mtime if path.exists() else 0
