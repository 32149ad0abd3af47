"""The shape of `matrix.yaml`. docs/reference/matrix.md explains the fields to those who edit it.

These are msgspec structs rather than dataclasses because `resolve` pays for defining them on every start.
"""

import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from envbuild.matrix.packages import PackageFacts
from envbuild.matrix.rows import Code, Fact, Minor, Name, Number, Origin, Requirement, Section, Version
from envbuild.matrix.versions import Span, major, numbers

FORMAT = 1


class Major(Fact, frozen=True, kw_only=True):
    """What the toolkits of one major version of CUDA have in common."""

    version: Number
    driver: Number
    windows: Number
    shared: Span
    compiler: tuple[Name, ...] = ()
    """The wheels of ptxas and libdevice, where this major's libraries come as wheels too."""


class Toolkit(Fact, frozen=True, kw_only=True):
    """A CUDA toolkit, with the driver that it needs and the cards that it compiles for."""

    version: Minor
    driver: Number
    windows: Number | None = None
    cards: Span


class FrameworkPackages(Fact, frozen=True, kw_only=True):
    """Packages with their versions."""

    packages: Annotated[dict[Name, str], Meta(min_length=1)]


class Libraries(FrameworkPackages, frozen=True, kw_only=True):
    """The packages that hold one toolkit's libraries."""

    cuda: Minor
    origin: Origin


class Devel(Fact, frozen=True, kw_only=True):
    """Packages of nvcc and its headers. The rows that list a toolkit make its kit together."""

    versions: tuple[Minor, ...]
    origin: Origin
    packages: tuple[Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_-]*\Z")], ...]
    numbered: Number | None = None
    """How these packages' versions start, where that is not as the toolkit's does."""
    gcc: Number | None = None
    """The major of Debian's gcc that this nvcc needs, where the usual one will not do."""
    nvcc: bool = True


class Fault(Fact, frozen=True, kw_only=True):
    """Toolkits that are known to fail on some cards."""

    cuda: Span
    cards: Span
    why: str


class Flaw(Fact, frozen=True, kw_only=True):
    """Toolkits, or versions of ptxas, that train on some cards but are known to fail there in one part."""

    cuda: Span | None = None
    ptxas: Span | None = None
    cards: Span
    why: str
    silent: bool = False
    """Whether the toolkit gives wrong results with no error, so that it is used only if a request names it."""


class Cuda(Section, frozen=True, kw_only=True):
    """All that is known of CUDA."""

    majors: tuple[Major, ...]
    toolkits: tuple[Toolkit, ...]
    libraries: tuple[Libraries, ...]
    compiler: FrameworkPackages
    headers: FrameworkPackages
    devel: tuple[Devel, ...] = ()
    faults: tuple[Fault, ...] = ()
    flaws: tuple[Flaw, ...] = ()

    def toolkit(self, version: str) -> Toolkit:
        return next(toolkit for toolkit in self.toolkits if toolkit.version == version)

    def major_of(self, version: str) -> Major | None:
        """The row of a toolkit's major. None before CUDA 11, when toolkits of one major had nothing in common."""
        return next((row for row in self.majors if row.version == major(version)), None)


class CudnnSupport(Fact, frozen=True, kw_only=True):
    """The cards that some versions of cuDNN support."""

    versions: Span
    cards: Span


class CudnnLibrary(Fact, frozen=True, kw_only=True):
    """The package that holds one version of cuDNN."""

    cuda: Span
    origin: Origin
    package: Name
    version: Annotated[str, Meta(pattern=r"^\d+\.\d+\.[a-z0-9.+-]+\Z")]


class Cudnn(Section, frozen=True, kw_only=True):
    """All that is known of cuDNN."""

    support: tuple[CudnnSupport, ...]
    libraries: tuple[CudnnLibrary, ...]

    def cards(self, version: str) -> Span:
        return next(row.cards for row in self.support if version in row.versions)


class BuildFault(Fact, frozen=True, kw_only=True):
    """GPUs that a build has code for, and is known to fail on."""

    cards: Span
    why: str


class FrameworkBuild(Fact, frozen=True, kw_only=True, cache_hash=True):
    """One GPU binary of some releases."""

    versions: Span
    package: Name | None = None
    """Its name on PyPI, where that is not the name of the build for the CPU."""
    index: Annotated[str, Meta(pattern=r"^cu\d+\Z")] | None = None
    cuda: Minor
    cuda_accepts: Span | None = None
    ptxas: Minor | None = None
    cudnn: Annotated[str, Meta(pattern=r"^(\d+\.\d+)?\Z")]
    """Empty for a build that takes none from the stack."""
    own_cudnn: bool = False
    """Whether `cudnn` is empty because the wheel has one inside."""
    cudnn_accepts: Span | None = None
    code: Code | None = None
    cards: Span | None = None
    faults: tuple[BuildFault, ...] = ()
    compiles: bool = False
    emits_ptx: bool = False
    """Whether it hands the driver PTX from its toolkit's NVRTC, which no earlier driver can compile."""
    runs_nvcc: bool = False
    """Whether it compiles its kernels with nvcc as it runs, so that the toolchain stays in the image."""
    brings: Literal["inside", "wheels"] | None = None
    plugin: Name | None = None
    wheels: tuple[Requirement, ...] = ()
    lacks: tuple[Requirement, ...] = ()
    assumed: bool = False
    caveat: str | None = None
    """How it differs from what the framework's makers ran."""
    missing: str | None = None


class Rule(Fact, frozen=True, kw_only=True):
    """Something that holds for some releases. A release is subject to every rule that matches it."""

    versions: Span
    when: Literal["gpu", "cpu"] | None = None
    package: Name | None = None
    runtime: Name | None = None
    index: Name | None = None
    tagged: bool = False
    python: Span | None = None
    compiles_on: Span | None = None
    """The Pythons on which the framework's compiler, such as torch.compile, runs."""
    not_before: datetime.date | None = None
    undated: tuple[Name, ...] = ()
    """Dependencies that got their wheels after the release's time."""
    requires: tuple[Requirement, ...] = ()
    bounds: dict[Name, str] = {}
    soft: bool = False
    why: str | None = None
    built_from_source: tuple[Requirement, ...] | None = None
    needs: tuple[Literal["compiler", "headers", "links"], ...] = ()
    triton_ptxas: Number | None = None
    """The CUDA major version of the newest ptxas in its Triton. An earlier CUDA gets a ptxas of its own too."""
    conda: tuple[Requirement, ...] = ()
    debian: tuple[Name, ...] = ()
    variables: dict[str, str] = {}
    runs_on: dict[Name, Span] = {}
    also_with: dict[Name, tuple[Version, ...]] = {}
    prefers: dict[Name, Version] = {}
    avoid: str | None = None
    base_lacks: str | None = None
    """What is missing unless the user gives a base image."""
    missing: str | None = None


class Release(Section, frozen=True, kw_only=True):
    """One release of a framework. All of it comes from PyPI."""

    version: Version
    date: datetime.date
    python: Span
    runtime: Version | None = None
    companions: dict[Name, Version] = field(default={}, name="with")
    with_python: Span | None = None
    without: tuple[Name, ...] = ()
    """The framework's packages that PyPI lacks in this version."""


class FrameworkEntry(Section, frozen=True, kw_only=True):
    """A framework, with its releases and what they need."""

    title: str
    short: Name | None = None
    secondary: bool = False
    """Whether projects often use it for a side task, next to the framework that they train with.

    Such a framework must not restrict the main framework's CUDA. If a file or `--with` lists both, the secondary one is
    therefore installed as an ordinary package. It is planned as a framework if it is alone or is given as a spec.
    """
    needs_gpu: bool = False
    toolkit: bool = False
    """Whether it is CUDA alone, with no package of its own."""
    names: dict[Name, Annotated[str, Meta(pattern=r"^(any|gpu|cpu|\d+(\.\d)?)\Z")]] = {}
    extras: dict[Name, Annotated[str, Meta(pattern=r"^(gpu|cpu|\d+)\Z")]] = {}
    companions: dict[Name, Name] = {}
    backends: tuple[Name, ...] = ()
    backend_variable: str | None = None
    builds: tuple[FrameworkBuild, ...] = ()
    rules: tuple[Rule, ...] = ()
    releases: Annotated[tuple[Release, ...], Meta(min_length=1)]

    def builds_of(self, version: str) -> list[FrameworkBuild]:
        """A release's builds, in order of preference: PyPI's as listed, then the others from the newest CUDA down."""
        builds = [build for build in self.builds if version in build.versions]
        if any(build.package for build in builds):
            absent = next((release.without for release in self.releases if release.version == version), ())
            builds = [build for build in builds if build.package not in absent]
        others = sorted((build for build in builds if build.index), key=lambda b: (not b.assumed, numbers(b.cuda)))
        return [build for build in builds if not build.index] + others[::-1]

    def rules_of(self, version: str, *, gpu: bool) -> tuple[Rule, ...]:
        other = "cpu" if gpu else "gpu"
        return tuple(rule for rule in self.rules if rule.when != other and version in rule.versions)


class SourceReleases(Fact, frozen=True, kw_only=True):
    """The releases of a package that have no wheel."""

    name: Name
    dates: dict[Version, datetime.date]
    requires: tuple[Requirement, ...] = ()


class Architecture(Fact, frozen=True, kw_only=True):
    """A generation of cards."""

    name: str
    capabilities: dict[Minor, Minor]
    last_driver: Number | None = None


class Cards(Fact, frozen=True, kw_only=True):
    """The names and PCI ids of cards, by capability."""

    arm: tuple[str, ...] = ()
    common: dict[str, Minor] = {}
    ids: dict[Minor, dict[str, str]]


class Instances(Fact, frozen=True, kw_only=True):
    """The card in each cloud instance."""

    cards: dict[str, str]


class Hardware(Section, frozen=True, kw_only=True):
    """All that is known of cards."""

    architectures: tuple[Architecture, ...]
    cards: Cards
    instances: Instances

    @property
    def capabilities(self) -> list[str]:
        return sorted((capability for row in self.architectures for capability in row.capabilities), key=numbers)

    def architecture_of(self, capability: str) -> Architecture | None:
        return next((row for row in self.architectures if capability in row.capabilities), None)


class Tools(Section, frozen=True, kw_only=True):
    """The versions of the programs that install into an image."""

    micromamba: Number
    uv: Number
    build_requirements: tuple[Requirement, ...]


class Pythons(Fact, frozen=True, kw_only=True):
    """The Pythons that an image may have."""

    versions: Span


class Matrix(Section, frozen=True, kw_only=True, eq=False):
    """What is compatible with what. It is compared by identity, so that what is worked out from one can be cached."""

    format: int
    sources: dict[str, str]
    addresses: dict[str, str]
    installers: Tools
    build_tools: tuple[Name, ...] = ("g++", "make")
    """The Debian packages of every toolchain."""
    python: Pythons
    cuda: Cuda
    cudnn: Cudnn
    frameworks: dict[Annotated[str, Meta(pattern=r"^[a-z]+\Z")], FrameworkEntry]
    source_releases: tuple[SourceReleases, ...] = ()
    packages: PackageFacts = field(default_factory=PackageFacts)
    hardware: Hardware
    images: tuple[Any, ...] = ()
    """`inputs.image_list` reads these, as it does a user's."""
    path: str | None = None
    """Set by `load` for a user's own matrix, so that suggested commands name it too."""

    @property
    def pythons(self) -> list[str]:
        span = self.python.versions
        return [f"3.{number}" for number in range(numbers(span.low)[1], numbers(span.high or span.low)[1] + 1)]

    @property
    def primary(self) -> dict[str, FrameworkEntry]:
        """The frameworks that are not `secondary`, and so are planned wherever they are listed."""
        return {name: framework for name, framework in self.frameworks.items() if not framework.secondary}

    @property
    def architectures(self) -> dict[str, tuple[str, ...]]:
        """`{"Ampere": ("8.0", "8.6"), ...}`, oldest first."""
        return {row.name: tuple(row.capabilities) for row in self.hardware.architectures}
