"""The time at which each image was last used, for `envbuild prune`. Podman and containerd do not record that time.

The time is the modification time of a small file, because reading a record would make the record count as used.
"""

import hashlib

from envbuild.cache.content import Cache


def record(cache: Cache, image: str) -> None:
    """Record that an image is being used now. `image` is an id, not a name."""
    cache.put([image.encode()])


def last(cache: Cache, image: str) -> float:
    """Return when an image was last used, in seconds since the epoch, or 0 if that is unknown."""
    path = cache.path(hashlib.sha256(image.encode()).hexdigest())
    return path.stat().st_mtime if path.exists() else 0
