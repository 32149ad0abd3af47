"""Pulling and pushing through the engine, which reports a failure inside a successful response."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import docker
from docker.errors import APIError

from builder.engine import images
from builder.engine.client import engine_errors, failure
from builder.errors import DiskFull, EnvbuildError, RegistryError
from builder.redact import redact

Advance = Callable[[int], None]


def pull(engine: docker.APIClient, repository: str, *, digest: str, login: Mapping[str, str], advance: Advance) -> str:
    """Pull an image by its digest, and give its id. It gets no tag."""
    start = partial(engine.pull, repository, digest, stream=True, decode=True, auth_config=dict(login))
    _follow(start, f"pulling from {repository}", "Downloading", advance)
    return images.id_of(engine, f"{repository}@{digest}")


def push(
    engine: docker.APIClient, image: str, *, repository: str, tag: str, login: Mapping[str, str], advance: Advance
) -> str | None:
    """Push an image that has another tag too, and give its digest in the registry. Podman does not tell that."""
    images.tag(engine, image, f"{repository}:{tag}")
    start = partial(engine.push, repository, tag, stream=True, decode=True, auth_config=dict(login))
    try:
        last = _follow(start, f"pushing to {repository}", "Pushing", advance)
    finally:
        images.untag(engine, f"{repository}:{tag}")
    found = re.search(r"digest: (sha256:[0-9a-f]{64})", last)
    return found[1] if found else None


def _follow(start: Callable[[], Iterable[dict[str, Any]]], doing: str, moving: str, advance: Advance) -> str:
    """Report the progress of a pull or a push, and give the last thing that the engine said."""
    moved: dict[str, int] = {}
    last = ""
    with engine_errors(doing):
        try:
            for event in start():
                if problem := (event.get("errorDetail") or {}).get("message") or event.get("error"):
                    raise _failed(doing, problem)
                last = event.get("status") or last
                if event.get("status") == moving:
                    moved[event.get("id", "")] = (event.get("progressDetail") or {}).get("current", 0)
                    advance(sum(moved.values()))
        except APIError as error:
            raise _failed(doing, str(error.explanation or error)) from error
    return last


def _failed(doing: str, message: str) -> EnvbuildError:
    error = failure(doing, message)
    if isinstance(error, DiskFull):
        return error
    step = "Run the command again: layers that arrived whole are not moved twice."
    if re.search(r"denied|unauthorized|auth", message, re.IGNORECASE):
        step = "Check that your `docker login` may do that."
    elif re.search(r"x509|HTTP response to HTTPS", message):
        step = "The engine has its own settings: see `insecure-registries` and /etc/docker/certs.d in Docker's docs."
    said = redact(message)  # a layer's address may be signed
    return RegistryError(f"The engine failed while {doing}: {said.rstrip('.')}. {step}")
