"""The lock spec: an environment and the requirements that locking turns into exact files."""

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
    """The package source. `debian` means Debian's non-free area, and the last two are NVIDIA's apt repositories."""
    name: str
    version: str
    """An exact version, or a pattern such as `11.2.*` for the newest version that matches."""
    take: tuple[Content, ...] = ("libraries",)
    """The kinds of files to unpack. Licence texts are always unpacked.

    `compiler` is ptxas and libdevice, `devel` is everything that nvcc needs, and `links` adds a `libNAME.so` link for
    each library.
    """


@dataclass(frozen=True)
class Toolchain:
    """The packages that are needed to compile CUDA code for an environment, in addition to its CUDA libraries."""

    nvcc: str
    """The CUDA version of nvcc, such as `11.8`."""
    parts: tuple[CudaPart, ...]
    """The packages that hold nvcc and the CUDA headers."""
    debian: tuple[str, ...]
    """The Debian packages of the build tools, and of a C++ compiler that this nvcc accepts."""
    variables: dict[str, str] = field(default_factory=dict)
    """The environment variables that make builds use that C++ compiler."""


@dataclass(frozen=True)
class SourceRelease:
    """A release that has no wheel on PyPI. The matrix lists its requirements, so that no setup.py runs on the host."""

    name: str
    version: str
    requires: tuple[str, ...] = ()


@dataclass(frozen=True)
class BuildNeeds:
    """The tools that a source package needs in order to be built."""

    language: Language = "python"
    """The package's language that needs the most tools. `c` also covers C++ and Cython."""
    requires: tuple[str, ...] = ()
    """The build requirements, in PEP 508 syntax."""
    imports: tuple[str, ...] = ()
    """The top-level modules that setup.py imports, normalised like package names."""
    runs_git: bool = False
    old_tools: tuple[str, ...] = ()
    """Upper bounds on setuptools and wheel, if their later releases cannot build the package."""


@dataclass(frozen=True)
class LocalPackage:
    """A package whose source is a directory of the project."""

    name: str
    directory: str
    """The package's directory, relative to the project's directory."""
    needs: BuildNeeds


@dataclass(frozen=True)
class Installers:
    """The tools that install packages during a build. They are not part of the finished image."""

    micromamba: str
    uv: str
    build_requirements: tuple[str, ...]
    """The Python packages that build a release which has no wheel."""


@dataclass(frozen=True)
class UserPackages:
    """The packages that the user adds, which are installed in layers above the framework."""

    packages: tuple[str, ...] = ()
    """PEP 508 requirements, including `name @ git+https://host/repo@ref`, or bare URLs of repositories or archives."""
    constraints: tuple[str, ...] = ()
    hashes: tuple[tuple[str, str], ...] = ()
    """Pairs of a package name and a sha256. The locked file of such a package must have one of the listed hashes."""
    indexes: tuple[str, ...] = ()
    """Extra Python indexes, without credentials. By default they supply only the packages that the main index lacks."""
    apt: tuple[str, ...] = ()
    first_indexes: tuple[str, ...] = ()
    """The extra indexes that are searched before the main index, in order."""
    package_indexes: tuple[tuple[str, str], ...] = ()
    """Pairs of a package name and the only index that may supply that package."""
    local_packages: tuple[LocalPackage, ...] = ()
    """The packages that are built from the project's directories. Their dependencies are in `packages`."""
    build_variables: tuple[tuple[str, str], ...] = ()
    """The name and value of each environment variable that is set while source packages are built."""


@dataclass(frozen=True)
class LockSpec:
    """Everything that locking needs. Requests with equal lock specs can share one image."""

    environment: Environment
    requirements: tuple[str, ...]
    """The frameworks' PEP 508 requirements. The `nvidia-*` wheels that they pull in form the CUDA and cuDNN layers."""
    as_of: date
    """The cutoff date. Python packages that were uploaded after this date are ignored."""
    installers: Installers
    constraints: tuple[str, ...] = ()
    undated: tuple[str, ...] = ()
    """The names of the Python packages that the cutoff date does not apply to."""
    source_releases: tuple[SourceRelease, ...] = ()
    pytorch_build: str | None = None
    """A path on PyTorch's index, such as `cu113` or `cpu`, if torch, torchvision and torchaudio come from there."""
    cuda_parts: tuple[CudaPart, ...] = ()
    conda: tuple[str, ...] = ()
    """The conda-forge packages to install with Python. Python packages that they need must be in `requirements`."""
    debian: tuple[str, ...] = ()
    """The Debian packages to add to the minimal base system."""
    user_packages: UserPackages = UserPackages()
    base: str | None = None
    """The user's base image, if it replaces Debian."""
    required: tuple[str, ...] = ()
    """The requirements given with `--with` or `with`. Verification fails if one is broken; the build is unaffected."""
    is_dated_by_user: bool = False
    """Whether the user gave the cutoff date. Otherwise the date follows from the frameworks' release dates."""
    toolchain: Toolchain | None = None
    """The toolchain for any user package that turns out to have CUDA source. None if this CUDA has no toolchain."""
    architectures: tuple[str, ...] = ()
    """The GPU architectures to compile CUDA source for, such as `8.6+PTX`. They are not part of the spec's digest."""
    package_rules: str | None = None
    """A hash of the matrix's rules for user packages, if the user's matrix has different rules from the built-in
    matrix.
    """

    @property
    def has_devel(self) -> bool:
        """Whether the toolchain stays in the image."""
        return any("devel" in part.take for part in self.cuda_parts)

    @property
    def asked_as_of(self) -> date | None:
        return self.as_of if self.is_dated_by_user else None
