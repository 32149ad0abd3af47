"""Pulling an image through the engine, which reports failures inside a successful HTTP response."""

import re
from collections.abc import Callable, Mapping

import docker
from docker.errors import APIError

from envbuild.errors import DiskFull, EnvbuildError, RegistryError
from envbuild.runtime.engine.client import engine_errors, failure
from envbuild.util.redact import redact


def pull(
    engine: docker.APIClient,
    repository: str,
    *,
    digest: str,
    credentials: Mapping[str, str],
    advance: Callable[[int], None],
) -> set[str]:
    """Pull an image by its digest, with no tag. Return the short IDs of the layers that the engine downloaded."""
    activity = f"pulling from {repository}"
    arrived: dict[str, int] = {}
    downloaded = set()
    with engine_errors(activity):
        try:
            for event in engine.pull(repository, digest, stream=True, decode=True, auth_config=dict(credentials)):
                if problem := (event.get("errorDetail") or {}).get("message") or event.get("error"):
                    raise _failed(activity, problem)
                if event.get("status") == "Downloading":
                    arrived[event.get("id", "")] = (event.get("progressDetail") or {}).get("current", 0)
                    advance(sum(arrived.values()))
                elif event.get("status") == "Download complete":
                    downloaded.add(event.get("id", ""))
        except APIError as error:
            raise _failed(activity, str(error.explanation or error)) from error
    return downloaded


def _failed(activity: str, message: str) -> EnvbuildError:
    error = failure(activity, message)
    if isinstance(error, DiskFull):
        return error
    advice = "Run the command again: layers that are complete will not be downloaded again."
    if re.search(r"denied|unauthorized|auth", message, re.IGNORECASE):
        advice = "Check that your `docker login` credentials allow pulling this image."
    elif re.search(r"x509|HTTP response to HTTPS", message):
        advice = (
            "The engine has its own TLS settings: see `insecure-registries` and /etc/docker/certs.d in Docker's docs."
        )
    message = redact(message)  # a layer's URL may include a signature
    return RegistryError(f"The engine failed while {activity}: {message.rstrip('.')}. {advice}")
