"""A repository's name, read as Docker reads it."""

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
    """Where the user wrote one."""
    from_project: bool = False
    """A project file named it, and that may be a stranger's."""

    def __str__(self) -> str:
        return f"{self.host}/{self.path}"

    @property
    def api_host(self) -> str:
        """The host that answers the API, which for Docker Hub is another than its name."""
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
        """Whether an engine's `NAME@sha256:...` is in this repository. Engines leave Docker Hub's name out."""
        return reference.partition("@")[0] in (str(self), str(self).removeprefix(f"{_HUB}/"))


def parse_address(text: str) -> RegistryAddress:
    """Read a repository's name.

    Capitals are lowered: a GitHub owner's name may have them, and a repository's may not.
    """
    scheme, _, name = text.strip().lower().rpartition("://")
    if "@" in name:  # not echoed
        raise BadInput("A registry's name holds no credentials and no digest. Leave them out, and use `docker login`.")
    host, _, path = name.rstrip("/").partition("/")
    if not re.search(r"[.:]|^localhost$", host) and path:
        host, path = _HUB, f"{host}/{path}"
    if ":" in path:
        raise BadInput(f"{name!r} has a tag, and envbuild chooses the tags. Give the repository alone, {_EXAMPLE}.")
    valid = len(name) < 256 and re.fullmatch(_HOST, host) and re.fullmatch(rf"{_PART}(/{_PART})*", path)
    if not valid or scheme not in ("", "http", "https"):
        raise BadInput(f"{name[:300]!r} does not name a repository. Give a host and a path, {_EXAMPLE}.")
    return RegistryAddress(_HUB if host == f"index.{_HUB}" else host, path, scheme or None)
