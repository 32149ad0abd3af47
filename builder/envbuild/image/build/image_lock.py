"""Reading the lock and other small files from an image, without running the image."""

import io
from contextlib import suppress
from tarfile import TarError

import docker

from envbuild.cache import tars
from envbuild.errors import InvalidLock
from envbuild.model import lockfile
from envbuild.model.lock import LOCK_IN_IMAGE, Lock
from envbuild.runtime.engine.container import copy_out


def file_in(engine: docker.APIClient, image: str, path: str, *, most: int) -> bytes | None:
    """Return up to `most` bytes of a file in an image, or None if the image has no such file."""
    with suppress(TarError):
        for _, content in tars.read(io.BytesIO(copy_out(engine, image, path, most=2 * most))):
            if content:
                return content.read(most)
    return None


def lock_in(engine: docker.APIClient, image: str) -> Lock:
    text = file_in(engine, image, LOCK_IN_IMAGE, most=lockfile.MAX_BYTES + 1)
    if text is None:
        raise InvalidLock(f"{image} holds no lock at {LOCK_IN_IMAGE}", "Give an image that envbuild made.")
    return lockfile.loads(text, f"The lock in {image}")
