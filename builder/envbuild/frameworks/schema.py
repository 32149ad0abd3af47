"""The facts that a framework's directory states about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

Release = tuple[int, ...]
"""A version's major and minor, such as (2, 9). Empty if the version is unknown."""


@dataclass(frozen=True)
class Xla:
    """How a release that compiles through XLA finds ptxas and libdevice."""

    finds_wheels: bool
    """Whether it looks into NVIDIA's nvcc wheel."""
    directories: tuple[str, ...] = ()
    """Patterns for directories of its own that may hold them, from the directory that holds its package."""
    essential: bool = False
    """Whether it has no kernels but those that it compiles."""


@dataclass(frozen=True)
class Compiler:
    """A compiler that users call by name. The framework's `scripts/compiler.py` tries it."""

    title: str
    oldest_gpu: str
    """The capability below which it refuses to run."""
    supported_from: str
    """The capability from which its makers support it."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    """One framework, as general code needs to know it. A default suits a plain library on CUDA."""

    name: str
    """As in the matrix, and the name of its directory."""
    title: str
    """As its makers write it."""
    module: str | None
    """What a program imports."""
    is_secondary: bool = False
    """Whether it is an ordinary package beside another framework, unless it is asked for. The matrix says so too."""
    precedence: int = 100
    """Among several that are installed, the lowest is reported first, and timed unless another is asked for."""

    distributions: tuple[str, ...]
    """Its interchangeable names on PyPI, the usual one first. Each satisfies a requirement on any other."""
    other_builds: tuple[str, ...] = ()
    """Further distributions that install its module, which envbuild recognises and never chooses."""
    binaries: tuple[str, ...] = ()
    """Distributions, each with a module of the same name, that hold its native code. It cannot train without them."""
    companions: tuple[str, ...] = ()
    """Distributions that are released in step with it."""

    backend_variable: str | None = None
    """Only for a front end: the variable that names the framework that it runs on."""
    backend_of: Callable[[Release, str | None], str | None] | None = None
    """Only for a front end: what a release runs on, given the back end that the user configured, if any."""
    bundled_front_end: Callable[[Release], str | None] = lambda release: None
    """A front end that is part of a release, and so is trained with it."""

    trains: bool = True
    needs_gpu: bool = False
    """Whether it computes nothing without one. What its scripts do on the CPU is then only a reference."""
    links_driver: Callable[[Release], bool] = lambda release: False
    """Whether a release's GPU build cannot be imported without the driver."""
    probe: Callable[[Release], str | None] = lambda release: None
    """The name of the check that its `scripts/probe.py` makes."""
    timed: str = "training"
    """What `bench` measures with it."""

    device_variables: Callable[[Release, bool], Mapping[str, str]] = lambda release, gpu: {}
    """What makes a release take the GPU, or the CPU. A variable named `+NAME` is appended to NAME."""
    require_gpu_variables: Mapping[str, str] = field(default_factory=dict)
    """What makes a GPU that cannot be used an error, where it would go on with the CPU."""
    share_gpu_variables: Mapping[str, str] = field(default_factory=dict)
    """What keeps it from taking all of a card's memory as it starts. Jobs and their verification both get it."""
    caches: Mapping[str, str] = field(default_factory=dict)
    """For each compile cache that is off or outside the home: its variable, and a directory below the home."""

    strip: str | None = None
    """A shell pattern for the directories in site-packages whose symbol tables nothing reads."""
    xla: Callable[[Release], Xla | None] = lambda release: None
    """For a release that compiles through XLA. Any other is checked with NVRTC, if it loads that."""
    compiler: Callable[[Release], Compiler | None] = lambda release: None
    runs_nvcc: Callable[[Release], bool] = lambda release: False
    """Whether a release compiles its kernels with nvcc on first use. Its `scripts/kernels.py` then tries that."""
    one_build_per_release: bool = False
    """Whether the version alone tells the build, so that the matrix can say what its files do not."""
    may_embed_cudnn: bool = False
    """Whether builds that name no cuDNN library have it linked in."""
    has_own_cudnn: bool = False
    """Whether some builds carry a cuDNN library that is not the plan's."""
    without_cuda: str = "is a CPU-only build, not compiled with CUDA enabled"
    """Why an installation cannot use a GPU, as it follows the name and version."""

    @property
    def is_front_end(self) -> bool:
        """Whether it runs on another framework, as Keras does."""
        return self.backend_of is not None


def release_of(version: str) -> Release:
    """(2, 9) for 2.9.3, and for 2.9.0rc1."""
    return tuple(int(part) for part in version.split(".")[:2] if part.isdecimal())
