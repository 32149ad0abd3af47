"""The processor and system that images are for, as each package source spells them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Platform:
    title: str
    """For messages."""
    machine: str
    """As `uname -m`, wheel tags and Python's markers spell it."""
    architecture: str
    """As Debian, the engine and registries spell it."""
    conda_subdir: str
    debian_release: int
    debian_suite: str
    glibc: int
    """The minor version of that Debian's glibc."""

    @property
    def oci(self) -> str:
        """What an engine's `--platform` takes."""
        return f"linux/{self.architecture}"

    def wheel_tags(self, glibc: int) -> list[str]:
        """The platform tags of the wheels that run on a minor version of glibc, best first."""
        systems = [f"manylinux_2_{minor}" for minor in range(glibc, 4, -1)]
        systems += ["manylinux2014", "manylinux2010", "manylinux1", "linux"]
        return [f"{system}_{self.machine}" for system in systems]

    def markers(self, python: str) -> dict[str, str]:
        """The values of PEP 508's markers for a minor version of Python, at its last patch release."""
        return {
            "python_version": python,
            "python_full_version": f"{python}.99",
            "implementation_name": "cpython",
            "platform_python_implementation": "CPython",
            "platform_machine": self.machine,
            "platform_system": "Linux",
            "sys_platform": "linux",
            "os_name": "posix",
        }


# Not Debian 13: its glibc refuses the old libraries that ask for an executable stack.
LINUX_AMD64 = Platform(
    title="x86-64",
    machine="x86_64",
    architecture="amd64",
    conda_subdir="linux-64",
    debian_release=12,
    debian_suite="bookworm",
    glibc=36,
)

PLATFORMS = {LINUX_AMD64.oci: LINUX_AMD64}
"""The supported platforms, by the name that lock files give them."""
