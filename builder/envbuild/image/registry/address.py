"""Parsing the name of a repository in a container registry, by Docker's rules."""

import ipaddress
import re
from dataclasses import dataclass

from envbuild.errors import BadInput

_PART = r"[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*"
_HOST = r"([a-z0-9]([a-z0-9.-]*[a-z0-9])?|\[[0-9a-f:]+\])(:\d{1,5})?"
_HUB = "docker.io"
_EXAMPLE = "such as ghcr.io/team/images or localhost:5000/images"


@dataclass(frozen=True)
class RegistryAddress:
    """A repository in a registry."""

    host: str
    path: str
    scheme: str | None = None
    """`http` or `https`, if the user wrote one."""
    from_project: bool = False
    """Whether the address comes from a project file, which may be untrusted."""

    def __str__(self) -> str:
        return f"{self.host}/{self.path}"

    @property
    def api_host(self) -> str:
        """The host that serves the registry's API. For Docker Hub it differs from the registry's name."""
        return "registry-1.docker.io" if self.host == _HUB else self.host

    @property
    def is_loopback(self) -> bool:
        """Whether the registry is on this machine."""
        name = re.sub(r":\d+$", "", self.host).strip("[]")
        try:
            return ipaddress.ip_address(name).is_loopback
        except ValueError:
            return name == "localhost"

    def holds(self, reference: str) -> bool:
        """Return whether an engine's `NAME@sha256:...` is in this repository. Engines omit Docker Hub's host."""
        return reference.partition("@")[0] in (str(self), str(self).removeprefix(f"{_HUB}/"))


def parse_address(text: str) -> RegistryAddress:
    """Parse a repository's name. It is lowercased, since a GitHub owner may have capitals and a repository may not."""
    scheme, _, name = text.strip().lower().rpartition("://")
    if "@" in name:  # the message does not repeat the name, which may contain a password
        raise BadInput(
            "A repository's name cannot include credentials or a digest. Remove them, and use `docker login`."
        )
    host, _, path = name.rstrip("/").partition("/")
    if not re.search(r"[.:]|^localhost$", host) and path:
        host, path = _HUB, f"{host}/{path}"
    if ":" in path:
        raise BadInput(f"{name!r} has a tag, and envbuild chooses the tags. Give the repository alone, {_EXAMPLE}.")
    valid = len(name) < 256 and re.fullmatch(_HOST, host) and re.fullmatch(rf"{_PART}(/{_PART})*", path)
    if not valid or scheme not in ("", "http", "https"):
        raise BadInput(f"{name[:300]!r} does not name a repository. Give a host and a path, {_EXAMPLE}.")
    return RegistryAddress(_HUB if host == f"index.{_HUB}" else host, path, scheme or None)
