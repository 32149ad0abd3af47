"""Whether an engine runs on this machine, and so sees its directories and its cards."""

import ipaddress
import socket
from urllib.parse import urlsplit

import docker

from envbuild.runtime.engine.client import describe

# What docker-py calls a Unix socket and a named pipe.
_LOCAL_TRANSPORTS = ("http+docker://localhost", "http+docker://localnpipe")


def is_remote(engine: docker.APIClient) -> bool:
    """Whether the engine is on another machine, be it named by DOCKER_HOST, a context or CONTAINER_HOST."""
    if engine.base_url in _LOCAL_TRANSPORTS:
        return False
    address = urlsplit(engine.base_url)
    if address.scheme not in ("http", "https") or not _is_this_host(address.hostname or ""):
        return True
    # A port of this machine may be a tunnel to another, or lead into a container.
    about = describe(engine)
    return about.get("Name") != socket.gethostname() and "Docker Desktop" not in about.get("OperatingSystem", "")


def _is_this_host(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host in ("localhost", socket.gethostname().lower())
    return address.is_loopback or address.is_unspecified
