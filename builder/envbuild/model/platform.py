"""The CPU architecture and Linux distribution that an image is built for, with each package source's name for them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Platform:
    title: str
    """The name to use in messages."""
    machine: str
    """The CPU architecture as `uname -m`, wheel tags and PEP 508 markers name it."""
    architecture: str
    """The CPU architecture as Debian, container engines and registries name it."""
    conda_subdir: str
    debian_release: int
    debian_suite: str
    glibc: int
    """The minor version of glibc in this Debian release: 36 means glibc 2.36."""

    @property
    def oci(self) -> str:
        """The platform as container engines and lock files write it, such as `linux/amd64`."""
        return f"linux/{self.architecture}"

    def wheel_tags(self, glibc: int) -> list[str]:
        """Return the platform tags of the wheels that run on this minor version of glibc, best first."""
        systems = [f"manylinux_2_{minor}" for minor in range(glibc, 4, -1)]
        systems += ["manylinux2014", "manylinux2010", "manylinux1", "linux"]
        return [f"{system}_{self.machine}" for system in systems]

    def markers(self, python: str) -> dict[str, str]:
        """Return the values of the PEP 508 markers for the last patch release of a Python version such as `3.10`."""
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


# Debian 13 is not used, because its glibc does not load old libraries that need an executable stack.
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
