"""Reading the credentials and CA certificates that Docker is configured with for a registry."""

import os
import ssl
from pathlib import Path
from typing import Any

from docker import auth
from docker.errors import DockerException
from urllib3.util import create_urllib3_context

from envbuild.errors import RegistryError
from envbuild.image.registry.address import RegistryAddress


def credentials_for(address: RegistryAddress) -> dict[str, str]:
    """Return the credentials from `docker login` or a credential helper, in the engine's format, or an empty dict."""
    try:
        found: dict[str, Any] | None = auth.load_config(os.environ.get("REGISTRY_AUTH_FILE")).resolve_authconfig(
            address.host
        )
    except (DockerException, ValueError, KeyError, AttributeError) as error:
        raise RegistryError(
            f"Docker's credentials for {address.host} cannot be read. Check `auths`, `credsStore` and `credHelpers` in "
            "~/.docker/config.json, and that the helper named there is installed and unlocked."
        ) from error
    # Helpers and the file spell the same keys with and without capitals.
    credentials = {key.lower(): value for key, value in (found or {}).items() if isinstance(value, str) and value}
    return credentials if credentials.keys() & {"password", "identitytoken"} else {}


def tls_context_for(address: RegistryAddress) -> ssl.SSLContext | None:
    """Return a context with the CA certificates that the engine trusts for this registry alone, if there are any."""
    directories = (Path(home).expanduser() / "certs.d" for home in ("/etc/docker", "~/.docker", "/etc/containers"))
    if not (paths := [path for directory in directories for path in sorted((directory / address.host).glob("*.crt"))]):
        return None
    context = create_urllib3_context()
    for path in paths:
        try:
            context.load_verify_locations(path)
        except OSError as error:
            raise RegistryError(
                f"The CA certificate {path} cannot be read: {error.strerror}. Replace it with a readable PEM file."
            ) from error
    return context
