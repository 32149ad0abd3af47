"""What is to be locked: an environment, and the packages that make it."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from envbuild.model.environment import Environment

Content = Literal["libraries", "headers", "compiler", "devel", "links"]
Language = Literal["python", "c", "cuda"]

SHELL_TOOLS = ("git", "curl", "openssh-client", "procps", "less", "unzip", "nano", "vim-tiny")
"""The Debian packages that the option `tools` adds."""


@dataclass(frozen=True)
class CudaPart:
    """A package that is unpacked into /usr/local/cuda rather than installed. Its dependencies are not followed."""

    source: Literal["conda-forge", "pypi", "debian", "nvidia-cuda", "nvidia-ml"]
    """Of Debian, the non-free area. The last two are NVIDIA's apt repositories."""
    name: str
    version: str
    """Exact, or with `*` for the newest that matches: `11.2.*`."""
    take: tuple[Content, ...] = ("libraries",)
    """`compiler` is ptxas and libdevice; `devel` is all that nvcc needs; `links` adds `libNAME.so` for each library.

    Licence texts are always taken.
    """


@dataclass(frozen=True)
class Toolchain:
    """What compiles CUDA code for an environment, on top of its CUDA libraries."""

    nvcc: str
    """Its CUDA version, such as `11.8`."""
    parts: tuple[CudaPart, ...]
    """nvcc and the headers."""
    debian: tuple[str, ...]
    """A C++ compiler that this nvcc accepts, and the build tools."""
    variables: dict[str, str] = field(default_factory=dict)
    """What makes builds use that compiler."""


@dataclass(frozen=True)
class SourceRelease:
    """A release that PyPI has no wheel for. Its requirements are stated so that no setup.py runs on the host."""

    name: str
    version: str
    requires: tuple[str, ...] = ()


@dataclass(frozen=True)
class BuildNeeds:
    """What it takes to build a source."""

    language: Language = "python"
    """The most demanding that it holds. C stands for C++ and Cython too."""
    requires: tuple[str, ...] = ()
    """PEP 508."""
    imports: tuple[str, ...] = ()
    """What its setup.py imports, spelled as the names of packages."""
    runs_git: bool = False
    old_tools: tuple[str, ...] = ()
    """Bounds on setuptools and wheel, where later releases refuse it."""


@dataclass(frozen=True)
class LocalPackage:
    """A package whose source is a directory of the project."""

    name: str
    directory: str
    """From the project's own, which is `.`."""
    needs: BuildNeeds


@dataclass(frozen=True)
class Installers:
    """Tools that take part in a build and stay out of the image."""

    micromamba: str
    uv: str
    build_requirements: tuple[str, ...]
    """What builds a source release."""


@dataclass(frozen=True)
class UserPackages:
    """What the user adds, in layers above the framework."""

    packages: tuple[str, ...] = ()
    """PEP 508, which includes `name @ git+https://host/repo@ref`. A git or archive address may also stand alone."""
    constraints: tuple[str, ...] = ()
    hashes: tuple[tuple[str, str], ...] = ()
    """A package's name and a sha256. The file locked for such a package must have one of its hashes."""
    indexes: tuple[str, ...] = ()
    """Further Python indexes, without logins. They supply what the usual one lacks, unless the last fields say more."""
    apt: tuple[str, ...] = ()
    first_indexes: tuple[str, ...] = ()
    """Those of `indexes` that are asked before the usual one, in order."""
    package_indexes: tuple[tuple[str, str], ...] = ()
    """A package's name, and the one of `indexes` that alone may supply it."""
    local_packages: tuple[LocalPackage, ...] = ()
    """What these require is among `packages`."""
    build_variables: tuple[tuple[str, str], ...] = ()
    """The name and the value of each environment variable that sources are built with."""


@dataclass(frozen=True)
class LockSpec:
    """Everything that locking needs. Equal recipes are answered by the same image."""

    environment: Environment
    requirements: tuple[str, ...]
    """PEP 508. CUDA wheels (`nvidia-*`) that these pull in become the image's CUDA and cuDNN layers."""
    as_of: date
    """Python packages uploaded after this day do not count."""
    installers: Installers
    constraints: tuple[str, ...] = ()
    undated: tuple[str, ...] = ()
    """Names of Python packages that `as_of` does not apply to."""
    source_releases: tuple[SourceRelease, ...] = ()
    pytorch_build: str | None = None
    """`cu113` or `cpu`, when torch, torchvision and torchaudio come from that path of PyTorch's index."""
    cuda_parts: tuple[CudaPart, ...] = ()
    conda: tuple[str, ...] = ()
    """conda-forge match specs beside Python. Python packages that they depend on must be in `requirements`."""
    debian: tuple[str, ...] = ()
    """Debian packages beside the minimal base."""
    user_packages: UserPackages = UserPackages()
    base: str | None = None
    """The user's own image, in place of Debian 12."""
    named: tuple[str, ...] = ()
    """The requirements that the user gave with `--with` or `with`. They decide what must work, not what is built."""
    is_dated_by_user: bool = False
    """Whether `as_of` was asked for, rather than worked out from the releases."""
    toolchain: Toolchain | None = None
    """For those of the user's packages that turn out to be CUDA source. None if the stack has none."""
    architectures: tuple[str, ...] = ()
    """What such a package is compiled for, as PyTorch writes it: `8.6`, or `8.6+PTX`. Only the lock records it."""
    package_rules: str | None = None
    """A hash of the rules for added packages, if the user's own matrix has other rules than envbuild's."""

    @property
    def has_devel(self) -> bool:
        """Whether the toolchain stays in the image."""
        return any("devel" in part.take for part in self.cuda_parts)

    @property
    def asked_as_of(self) -> date | None:
        return self.as_of if self.is_dated_by_user else None
