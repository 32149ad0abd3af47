"""Pinning the user's base image to a digest, and finding out which system it has."""

import re
from contextlib import suppress

import docker

from envbuild.errors import BadInput
from envbuild.locking import BaseSystem
from envbuild.model.lock import BaseImage
from envbuild.model.platform import Platform
from envbuild.runtime.engine import images
from envbuild.runtime.engine.container import image_variables, running

_PROBE = """
getconf GNU_LIBC_VERSION; uname -m; . /etc/os-release; echo "system $ID $VERSION_ID"
dpkg-query --show --showformat '${db:Status-Status} ${Package} ${Version}\\n'
"""
_OLDEST_GLIBC = 17


def inspect_base(
    engine: docker.APIClient, name: str, platform: Platform, locked: BaseImage | None = None
) -> BaseSystem:
    """Pin a base image, and read its glibc version and its Debian packages in a container.

    If `locked` pins the same name, that image is kept even though its tag may have moved.
    """
    images.check_reference(name.partition("@")[0])
    digest = _pin(engine, name, platform, locked)
    output = bytearray()
    with running(engine, digest) as container:
        container.execute(_PROBE, b"", stdout=output.extend, stderr=lambda errors: None, deadline=60)
    text = output.decode(errors="replace")
    glibc = re.search(r"^glibc 2\.(\d+)", text, re.MULTILINE)
    if not glibc or int(glibc[1]) < _OLDEST_GLIBC or f"\n{platform.machine}\n" not in text:
        raise BadInput(
            f"{name} cannot be a base image: the frameworks need {platform.title} and glibc 2.{_OLDEST_GLIBC} "
            "or later, which Alpine and BusyBox lack. Choose a Debian, Ubuntu or Red Hat image."
        )
    paths = {key: value for key, value in image_variables(engine, digest).items() if key in ("PATH", "LD_LIBRARY_PATH")}
    debs = None
    if f"\nsystem debian {platform.debian_release}\n" in text:
        debs = frozenset(re.findall(r"^installed (\S+) (\S+)$", text, re.MULTILINE))
    return BaseSystem(BaseImage(name, digest, paths), int(glibc[1]), debs)


def _pin(engine: docker.APIClient, name: str, platform: Platform, locked: BaseImage | None) -> str:
    if locked and locked.name == name:
        with suppress(BadInput):  # neither the engine nor the registry has the locked image any more
            images.pin(engine, locked.digest, platform)
            return locked.digest
    return images.pin(engine, name, platform)
