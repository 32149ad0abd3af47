"""What an image is. Stored in every lock, so a change here is a change of the lock format."""

from dataclasses import dataclass, field

from envbuild.model.platform import LINUX_AMD64, Platform


@dataclass(frozen=True)
class Framework:
    name: str
    """tensorflow, torch, jax, keras or theano."""
    version: str
    """With no `+cu113` part."""
    backend: str | None = None
    """For Keras, the name of the framework that it runs on."""


@dataclass(frozen=True)
class GpuSupport:
    """A CUDA stack, and the cards and drivers that it serves."""

    cuda: str
    cudnn: str
    """Major and minor, like `cuda`. Empty if the stack has none."""
    driver: str
    """The lowest Linux driver that runs it."""
    driver_cuda: str
    """The CUDA version that this driver reports, for NVIDIA_REQUIRE_CUDA."""
    native: tuple[str, ...]
    """Every compute capability that runs it from machine code."""
    jit: tuple[str, ...] = ()
    """Every compute capability that runs it once the driver has compiled its PTX."""


@dataclass(frozen=True)
class Environment:
    name: str
    """`tf2.9.3-cuda11.2-py3.10`: the image's tag, and the heading of every report."""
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
        """Whether it has the same frameworks and CUDA, whatever its Python and packages."""
        return (self.frameworks, self.cuda) == (other.frameworks, other.cuda)
