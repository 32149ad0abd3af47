"""The `Profile` type, which describes a framework to the rest of envbuild."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

MajorMinor = tuple[int, ...]
"""The major and minor numbers of a version, such as (2, 9). The tuple is empty if the version is unknown."""


@dataclass(frozen=True)
class Xla:
    """The places where a framework's XLA compiler looks for NVIDIA's ptxas and libdevice."""

    finds_wheels: bool
    """Whether XLA also searches NVIDIA's nvcc wheel."""
    directories: tuple[str, ...] = ()
    """Glob patterns, relative to site-packages, for the framework's own copies of ptxas and libdevice."""
    essential: bool = False
    """Whether the framework has no precompiled GPU kernels, and so cannot use a GPU unless XLA works."""


@dataclass(frozen=True)
class Compiler:
    """A model compiler that users call explicitly, such as torch.compile.

    The framework's `scripts/compiler.py` tests it.
    """

    title: str
    oldest_gpu: str
    """The lowest GPU compute capability on which the compiler agrees to run."""
    supported_from: str
    """The lowest GPU compute capability that the compiler's developers officially support."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The facts about one framework that the rest of envbuild needs. The defaults suit an ordinary CUDA library."""

    name: str
    """The framework's name in the matrix, which is also the name of its directory."""
    title: str
    """The framework's display name, such as PyTorch."""
    module: str | None
    """The name of the Python module that programs import. Plain CUDA has none."""
    is_secondary: bool = False
    """Whether the framework counts as an ordinary package when another framework is installed too.

    The user can override this by requesting the framework explicitly. The matrix has the same flag.
    """
    precedence: int = 100
    """The sort order among installed frameworks.

    The lowest is reported first, and `envbuild bench` times it by default.
    """

    distributions: tuple[str, ...]
    """The framework's interchangeable package names on PyPI, the usual name first.

    Each package satisfies a requirement for any of the others.
    """
    other_builds: tuple[str, ...] = ()
    """Other packages that install the same module. envbuild recognizes these packages but never chooses them."""
    binaries: tuple[str, ...] = ()
    """The separate packages that hold the framework's native code, such as jaxlib.

    Each installs a module of the same name, and the framework cannot train without them.
    """
    companions: tuple[str, ...] = ()
    """The packages that are released together with the framework, such as torchvision."""

    backend_variable: str | None = None
    """For a front end such as Keras, the environment variable that selects the framework on which it runs."""
    backend_of: Callable[[MajorMinor, str | None], str | None] | None = None
    """For a front end such as Keras, a function that takes the release and user's setting and returns the back end."""
    bundled_front_end: Callable[[MajorMinor], str | None] = lambda release: None
    """A function that returns the front end included in a release, such as Keras in TensorFlow 2.

    Verification trains with that front end too.
    """

    trains: bool = True
    """Whether the framework can train a network. If not, verification computes a known result instead."""
    needs_gpu: bool = False
    """Whether the framework only works on a GPU. Its scripts then use the CPU just to compute reference results."""
    links_driver: Callable[[MajorMinor], bool] = lambda release: False
    """A function that returns whether a release's GPU build needs the NVIDIA driver library in order to be imported."""
    probe: Callable[[MajorMinor], str | None] = lambda release: None
    """A function that returns the name of the check that `scripts/probe.py` performs for a release, or None to skip it.
    """
    timed: str = "training"
    """A description of the work that `envbuild bench` times with this framework."""

    device_env: Callable[[MajorMinor, bool], Mapping[str, str]] = lambda release, gpu: {}
    """A function that returns the environment variables that make a release use the GPU (True) or the CPU (False).

    The value of a key `+NAME` is appended to the variable NAME.
    """
    require_gpu_env: Mapping[str, str] = field(default_factory=dict)
    """Environment variables that make the framework fail, rather than fall back to the CPU, if the GPU is unusable."""
    share_gpu_env: Mapping[str, str] = field(default_factory=dict)
    """Environment variables that stop the framework from reserving all GPU memory at startup.

    They are set both for the user's jobs and during verification.
    """
    caches: Mapping[str, str] = field(default_factory=dict)
    """Compilation caches that are disabled or outside the home directory by default.

    Each entry maps the cache's environment variable to a path relative to the home directory.
    """

    strip: str | None = None
    """A shell pattern for the directories in site-packages whose binaries can safely have their symbol tables stripped.
    """
    xla: Callable[[MajorMinor], Xla | None] = lambda release: None
    """A function that returns a release's XLA search settings.

    It returns None for a release without XLA, for which verification tests NVRTC instead, if the release loads it.
    """
    compiler: Callable[[MajorMinor], Compiler | None] = lambda release: None
    """A function that returns a release's model compiler, if it has one."""
    runs_nvcc: Callable[[MajorMinor], bool] = lambda release: False
    """A function that returns whether a release compiles its kernels with nvcc on first use.

    If so, the framework's `scripts/kernels.py` tests that compilation.
    """
    one_build_per_release: bool = False
    """Whether each version has only one GPU build, so that the matrix can supply facts that the installed files omit.
    """
    may_embed_cudnn: bool = False
    """Whether a build that does not load a cuDNN library has cuDNN linked in statically."""
    has_own_cudnn: bool = False
    """Whether some builds ship their own cuDNN library, whose version may differ from the one in the lock."""
    without_cuda: str = "is a CPU-only build, not compiled with CUDA enabled"
    """The text that follows the framework's name and version in the error for an installation with no GPU support."""

    @property
    def is_front_end(self) -> bool:
        """Whether the framework runs on top of another framework, as Keras does."""
        return self.backend_of is not None


def release_of(version: str) -> MajorMinor:
    """Return the major and minor numbers of a version string: (2, 9) for both 2.9.3 and 2.9.0rc1."""
    return tuple(int(part) for part in version.split(".")[:2] if part.isdecimal())
