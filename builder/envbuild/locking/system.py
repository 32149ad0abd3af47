"""The operating system that an image is built on."""

from dataclasses import dataclass, replace

from envbuild.model.lock import BaseImage
from envbuild.model.platform import Platform


@dataclass(frozen=True)
class BaseSystem:
    """The operating system below Python in an image. The defaults describe the Debian system that envbuild builds."""

    image: BaseImage | None = None
    """The user's own base image, if there is one."""
    glibc: int | None = None
    """The minor version of glibc in the user's base image."""
    debs: frozenset[tuple[str, str]] | None = frozenset()
    """The names and versions of the base image's Debian packages. None if it is not the supported Debian release."""

    def adjust(self, platform: Platform) -> Platform:
        """Return the platform with this system's version of glibc, which limits the packages that can run."""
        return platform if self.glibc is None else replace(platform, glibc=self.glibc)


DEFAULT_BASE = BaseSystem()
