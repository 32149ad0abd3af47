"""What an image is built on."""

from dataclasses import dataclass

from envbuild.model.lock import BaseImage
from envbuild.model.platform import LINUX_AMD64


@dataclass(frozen=True)
class BaseSystem:
    """The system under Python. By default, our own Debian."""

    image: BaseImage | None = None
    glibc: int = LINUX_AMD64.glibc
    """Its minor version."""
    debs: frozenset[tuple[str, str]] | None = frozenset()
    """The names and versions of the packages that the user's image has, or None if it is not our release of Debian."""


DEBIAN_12 = BaseSystem()
