"""The schema of `matrix.yaml`. docs/reference/matrix.md explains each field.

These classes are msgspec structs because structs are faster to define than dataclasses, which shortens start-up.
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
    """The wheels that hold ptxas and libdevice, if the libraries of this major version are also wheels."""


class Toolkit(Fact, frozen=True, kw_only=True):
    """A CUDA toolkit, with the driver that it needs and the compute capabilities that it compiles for."""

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
    """The packages of nvcc and its headers. A toolkit needs the packages of all the rows that list its version."""

    versions: tuple[Minor, ...]
    origin: Origin
    packages: tuple[Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_-]*\Z")], ...]
    numbered: Number | None = None
    """The prefix of these packages' versions, if it differs from the toolkit's version."""
    gcc: Number | None = None
    """The major version of Debian's gcc that this nvcc needs, if nvcc rejects the default gcc."""
    nvcc: bool = True


class Fault(Fact, frozen=True, kw_only=True):
    """CUDA toolkits that are known not to work on some GPUs."""

    cuda: Span
    cards: Span
    why: str


class Flaw(Fact, frozen=True, kw_only=True):
    """CUDA toolkits or ptxas versions that can train a model on some GPUs, but have a known bug on those GPUs."""

    cuda: Span | None = None
    ptxas: Span | None = None
    cards: Span
    why: str
    silent: bool = False
    """Whether the bug gives wrong results with no error. Such a toolkit is used only if the request names it."""


class Cuda(Section, frozen=True, kw_only=True):
    """Everything that the matrix knows about CUDA."""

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
        """Return the row for a toolkit's major version. Toolkits before CUDA 11 share nothing, and have no such row."""
        return next((row for row in self.majors if row.version == major(version)), None)


class CudnnSupport(Fact, frozen=True, kw_only=True):
    """The compute capabilities that some versions of cuDNN support."""

    versions: Span
    cards: Span


class CudnnLibrary(Fact, frozen=True, kw_only=True):
    """The package that holds one version of cuDNN."""

    cuda: Span
    origin: Origin
    package: Name
    version: Annotated[str, Meta(pattern=r"^\d+\.\d+\.[a-z0-9.+-]+\Z")]


class Cudnn(Section, frozen=True, kw_only=True):
    """Everything that the matrix knows about cuDNN."""

    support: tuple[CudnnSupport, ...]
    libraries: tuple[CudnnLibrary, ...]

    def cards(self, version: str) -> Span:
        return next(row.cards for row in self.support if version in row.versions)


class BuildFault(Fact, frozen=True, kw_only=True):
    """GPUs that a build has code for, and is known to fail on."""

    cards: Span
    why: str


class FrameworkBuild(Fact, frozen=True, kw_only=True, cache_hash=True):
    """A GPU build of a range of framework releases, for one CUDA version."""

    versions: Span
    package: Name | None = None
    """The build's package name on PyPI, if it differs from the name of the CPU build."""
    index: Annotated[str, Meta(pattern=r"^cu\d+\Z")] | None = None
    cuda: Minor
    cuda_accepts: Span | None = None
    ptxas: Minor | None = None
    cudnn: Annotated[str, Meta(pattern=r"^(\d+\.\d+)?\Z")]
    """The cuDNN version. Empty if the build needs no separate cuDNN."""
    own_cudnn: bool = False
    """Whether `cudnn` is empty because the wheel bundles cuDNN."""
    cudnn_accepts: Span | None = None
    code: Code | None = None
    cards: Span | None = None
    faults: tuple[BuildFault, ...] = ()
    compiles: bool = False
    emits_ptx: bool = False
    """Whether the build generates PTX with NVRTC at run time, which needs a driver as new as the toolkit."""
    runs_nvcc: bool = False
    """Whether the build compiles its kernels with nvcc at run time, so that the image must keep the toolchain."""
    brings: Literal["inside", "wheels"] | None = None
    plugin: Name | None = None
    wheels: tuple[Requirement, ...] = ()
    lacks: tuple[Requirement, ...] = ()
    assumed: bool = False
    caveat: str | None = None
    """How this combination differs from the combination that the framework's authors tested."""
    missing: str | None = None


class Rule(Fact, frozen=True, kw_only=True):
    """Requirements and limits of some framework releases. Every rule that matches a release applies to it."""

    versions: Span
    when: Literal["gpu", "cpu"] | None = None
    package: Name | None = None
    runtime: Name | None = None
    index: Name | None = None
    tagged: bool = False
    python: Span | None = None
    compiles_on: Span | None = None
    """The Python versions on which the framework's compiler, such as torch.compile, runs."""
    not_before: datetime.date | None = None
    undated: tuple[Name, ...] = ()
    """Dependencies that are exempt from the cutoff date, because their wheels were published after it."""
    requires: tuple[Requirement, ...] = ()
    bounds: dict[Name, str] = {}
    soft: bool = False
    why: str | None = None
    built_from_source: tuple[Requirement, ...] | None = None
    needs: tuple[Literal["compiler", "headers", "links"], ...] = ()
    triton_ptxas: Number | None = None
    """The CUDA major version of the newest ptxas that Triton bundles. An older CUDA also gets its own ptxas."""
    conda: tuple[Requirement, ...] = ()
    debian: tuple[Name, ...] = ()
    variables: dict[str, str] = {}
    runs_on: dict[Name, Span] = {}
    also_with: dict[Name, tuple[Version, ...]] = {}
    prefers: dict[Name, Version] = {}
    avoid: str | None = None
    base_lacks: str | None = None
    """A component that the release needs, and that only a base image given by the user can supply."""
    missing: str | None = None


class Release(Section, frozen=True, kw_only=True):
    """One release of a framework, as PyPI describes it."""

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
    """Whether this entry stands for CUDA alone, with no Python package."""
    names: dict[Name, Annotated[str, Meta(pattern=r"^(any|gpu|cpu|\d+(\.\d)?)\Z")]] = {}
    extras: dict[Name, Annotated[str, Meta(pattern=r"^(gpu|cpu|\d+)\Z")]] = {}
    companions: dict[Name, Name] = {}
    backends: tuple[Name, ...] = ()
    backend_variable: str | None = None
    builds: tuple[FrameworkBuild, ...] = ()
    rules: tuple[Rule, ...] = ()
    releases: Annotated[tuple[Release, ...], Meta(min_length=1)]

    def builds_of(self, version: str) -> list[FrameworkBuild]:
        """Return a release's builds, best first: PyPI's builds in their listed order, then the others, newest CUDA
        first.
        """
        builds = [build for build in self.builds if version in build.versions]
        if any(build.package for build in builds):
            absent = next((release.without for release in self.releases if release.version == version), ())
            builds = [build for build in builds if build.package not in absent]
        others = sorted((build for build in builds if build.index), key=lambda b: (not b.assumed, numbers(b.cuda)))
        return [build for build in builds if not build.index] + others[::-1]

    def rules_of(self, version: str, *, gpu: bool) -> tuple[Rule, ...]:
        """Return the rules that apply to a release in a GPU image or in a CPU image."""
        other = "cpu" if gpu else "gpu"
        return tuple(rule for rule in self.rules if rule.when != other and version in rule.versions)


class SourceReleases(Fact, frozen=True, kw_only=True):
    """The releases of a package that have no wheel."""

    name: Name
    dates: dict[Version, datetime.date]
    requires: tuple[Requirement, ...] = ()


class Architecture(Fact, frozen=True, kw_only=True):
    """A generation of GPUs, such as Ampere."""

    name: str
    capabilities: dict[Minor, Minor]
    last_driver: Number | None = None


class Cards(Fact, frozen=True, kw_only=True):
    """The names and PCI ids of GPU models, by compute capability."""

    arm: tuple[str, ...] = ()
    common: dict[str, Minor] = {}
    ids: dict[Minor, dict[str, str]]


class Instances(Fact, frozen=True, kw_only=True):
    """The GPU model of each cloud instance type."""

    cards: dict[str, str]


class Hardware(Section, frozen=True, kw_only=True):
    """Everything that the matrix knows about GPUs."""

    architectures: tuple[Architecture, ...]
    cards: Cards
    instances: Instances

    @property
    def capabilities(self) -> list[str]:
        return sorted((capability for row in self.architectures for capability in row.capabilities), key=numbers)

    def architecture_of(self, capability: str) -> Architecture | None:
        return next((row for row in self.architectures if capability in row.capabilities), None)


class Tools(Section, frozen=True, kw_only=True):
    """The versions of the programs that install packages into an image."""

    micromamba: Number
    uv: Number
    build_requirements: tuple[Requirement, ...]


class Pythons(Fact, frozen=True, kw_only=True):
    """The Python versions that an image may have."""

    versions: Span


class Matrix(Section, frozen=True, kw_only=True, eq=False):
    """The whole compatibility matrix. Matrices are compared by identity, so that functions of one can be cached."""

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
    """The images that the envbuild project publishes, in the same format as a user's image list."""
    path: str | None = None
    """The path of a user's own matrix, so that suggested commands can repeat it. `load` sets this field."""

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
        """The capabilities of each GPU generation, oldest first: `{"Ampere": ("8.0", "8.6"), ...}`."""
        return {row.name: tuple(row.capabilities) for row in self.hardware.architectures}
