"""Checking that the host supplies what an image would include: glibc and the Debian packages."""

import platform
import re
import shutil

from envbuild.errors import BadInput
from envbuild.matrix import Matrix
from envbuild.model.location import some_of
from envbuild.model.lock import Lock
from envbuild.model.platform import LINUX_AMD64
from envbuild.util import process

_OLDEST_GLIBC = 17


def glibc_minor() -> int:
    """Return the minor version of this machine's glibc. Raise an error unless it is a supported Linux machine."""
    library, version = platform.libc_ver()
    if platform.system() != "Linux" or platform.machine() != LINUX_AMD64.machine or library != "glibc":
        raise BadInput(
            "--prefix installs programs for x86-64 Linux with glibc, which this machine is not. On Windows, run "
            "envbuild inside WSL2. Elsewhere, leave --prefix out to get an image."
        )
    return int(version.split(".")[1])


def check_glibc(lock: Lock, minor: int) -> None:
    """Reject a lock whose wheels need a newer glibc. For conda packages, verification finds the problem instead."""
    for file in lock.files:
        floors = [int(floor) for floor in re.findall(r"manylinux_2_(\d+)_", file.filename)]
        floor = min(floors, default=_OLDEST_GLIBC)
        if minor < floor and not file.take:
            raise BadInput(
                f"{file.name} {file.version} needs glibc 2.{floor}, and this machine has 2.{minor}. Ask for an older "
                "release, or use an image, which has its own glibc: `envbuild export sif` makes one for a cluster."
            )


def advice(lock: Lock, matrix: Matrix) -> list[str]:
    """Return warnings about the parts of a lock that cannot be installed into a directory."""
    warnings = []
    if lock.base:
        warnings.append(f"--prefix does not install the base image {lock.base.name}, so this machine must replace it.")
    if wanted := _not_installed(debian_packages(lock, matrix)):
        warnings.append(
            "Debian packages cannot be installed into a directory. This machine must supply these packages, or "
            f"their equivalents: {some_of(wanted)}."
        )
    return warnings


def debian_packages(lock: Lock, matrix: Matrix) -> list[str]:
    """Return the Debian packages that the environment needs beyond what any Linux has."""
    from_rules = {name for framework in matrix.frameworks.values() for rule in framework.rules for name in rule.debian}
    if lock.environment.gpu:
        from_rules.add("libgomp1")
    names = [file.name for file in lock.layers.get("base", ()) if file.name in from_rules]
    if any(file.name == "g++" for layer in ("builders", "toolchain") for file in lock.layers.get(layer, ())):
        names += ["g++", "make"]
    # A lock does not say which packages were requested. Libraries are mostly dependencies, so they come last.
    names += sorted((file.name for file in lock.layers.get("apt", ())), key=lambda name: name.startswith("lib"))
    return list(dict.fromkeys(names))


def _not_installed(names: list[str]) -> list[str]:
    """Return the packages that this machine lacks: all of them, if it has no dpkg to ask."""
    if not names or not (dpkg := shutil.which("dpkg-query")):
        return names
    request = [dpkg, "--show", "--showformat=${db:Status-Status} ${Package}\n", *names]
    listed = process.run(request).stdout.splitlines()
    return [name for name in names if f"installed {name}" not in listed]
