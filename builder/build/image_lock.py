"""The lock inside an image, read without running anything in it."""

import io
from contextlib import suppress
from tarfile import TarError

import docker

from builder.engine.container import copy_out
from builder.errors import InvalidLock
from builder.model import lockfile
from builder.model.lock import LOCK_IN_IMAGE, Lock
from builder.store import tars


def lock_in(engine: docker.APIClient, image: str) -> Lock:
    packed = copy_out(engine, image, LOCK_IN_IMAGE, most=2 * lockfile.MAX_BYTES)
    with suppress(TarError):
        for _, content in tars.read(io.BytesIO(packed)):
            if content:
                return lockfile.loads(content.read(lockfile.MAX_BYTES + 1), f"The lock in {image}")
    raise InvalidLock(f"{image} holds no lock at {LOCK_IN_IMAGE}", "Give an image that envbuild made.")
