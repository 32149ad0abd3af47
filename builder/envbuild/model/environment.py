"""The environment of an image: its frameworks, Python and CUDA. Every lock stores an environment."""

from dataclasses import dataclass, field

from envbuild.model.platform import LINUX_AMD64, Platform


@dataclass(frozen=True)
class Framework:
    name: str
    """The framework's name in the matrix, such as `tensorflow` or `torch`."""
    version: str
    """The version, without a local part such as `+cu113`."""
    backend: str | None = None
    """For Keras, the name of the framework that it runs on."""


@dataclass(frozen=True)
class GpuSupport:
    """The versions of CUDA and cuDNN in an environment, and the GPUs and drivers that they support."""

    cuda: str
    cudnn: str
    """The major and minor version of cuDNN. Empty if the environment has no cuDNN."""
    driver: str
    """The oldest Linux driver that runs this version of CUDA."""
    driver_cuda: str
    """The CUDA version that this driver reports, for NVIDIA_REQUIRE_CUDA."""
    native: tuple[str, ...]
    """The compute capabilities for which the environment has machine code."""
    jit: tuple[str, ...] = ()
    """The compute capabilities that run the environment only after the driver has compiled its PTX."""


@dataclass(frozen=True)
class Environment:
    name: str
    """A name such as `tf2.9.3-cuda11.2-py3.10`, used as the image's tag and as the heading of reports."""
    frameworks: tuple[Framework, ...]
    python: str
    gpu: GpuSupport | None = None
    variables: dict[str, str] = field(default_factory=dict)
    """Environment variables that the frameworks need, such as KERAS_BACKEND."""
    platform: Platform = LINUX_AMD64

    @property
    def title(self) -> str:
        return ", ".join(f"{framework.name} {framework.version}" for framework in self.frameworks)

    @property
    def description(self) -> str:
        stack = "CPU only"
        if gpu := self.gpu:
            stack = f"CUDA {gpu.cuda}, cuDNN {gpu.cudnn}" if gpu.cudnn else f"CUDA {gpu.cuda}"
        return f"{self.title}, Python {self.python}, {stack}"

    @property
    def cuda(self) -> str | None:
        return self.gpu.cuda if self.gpu else None

    def has_stack_of(self, other: "Environment") -> bool:
        """Return whether both environments have the same frameworks and CUDA. Python and other packages may differ."""
        return (self.frameworks, self.cuda) == (other.frameworks, other.cuda)
