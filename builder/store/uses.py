"""When each image was last wanted. Podman records nothing of the kind, and containerd's store only a first tagging."""

import hashlib

from builder.store.files import Store


def record(store: Store, image: str) -> None:
    """Note that an image is wanted now. `image` is an id, not a name."""
    store.put([image.encode()])


def last(store: Store, image: str) -> float:
    """When that last was, or 0."""
    path = store.path(hashlib.sha256(image.encode()).hexdigest())
    return path.stat().st_mtime if path.exists() else 0
