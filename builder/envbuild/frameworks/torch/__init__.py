"""PyTorch. Nothing is stripped: its tools read its symbols, and its wheels hold NVIDIA's binaries."""

from envbuild.frameworks import Compiler, Profile

# From Inductor's own refusal of older cards, and from Triton's README.
_COMPILER = Compiler("torch.compile", oldest_gpu="7.0", supported_from="8.0")

PROFILE = Profile(
    name="torch",
    title="PyTorch",
    module="torch",
    precedence=2,
    distributions=("torch",),
    companions=("torchvision", "torchaudio"),
    caches={"TORCHINDUCTOR_CACHE_DIR": ".cache/torchinductor"},
    compiler=lambda release: _COMPILER if release >= (2,) else None,
    may_embed_cudnn=True,
)
