"""Finding out whether an engine runs on this machine, and so can see its directories and GPUs."""

import ipaddress
import socket
from urllib.parse import urlsplit

import docker

from envbuild.runtime.engine.client import describe

# docker-py's base URLs for a Unix socket and for a named pipe.
_LOCAL_TRANSPORTS = ("http+docker://localhost", "http+docker://localnpipe")


def is_remote(engine: docker.APIClient) -> bool:
    """Return whether an engine is on another machine, judging by the address that the client connected to."""
    if engine.base_url in _LOCAL_TRANSPORTS:
        return False
    address = urlsplit(engine.base_url)
    if address.scheme not in ("http", "https") or not _is_this_host(address.hostname or ""):
        return True
    # A port of this machine may be a tunnel to another, or lead into a container.
    info = describe(engine)
    return info.get("Name") != socket.gethostname() and "Docker Desktop" not in info.get("OperatingSystem", "")


def _is_this_host(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host in ("localhost", socket.gethostname().lower())
    return address.is_loopback or address.is_unspecified
