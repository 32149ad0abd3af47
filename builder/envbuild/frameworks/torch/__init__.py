"""The profile of PyTorch.

No binaries are stripped, because PyTorch's tools read the symbols and its wheels include NVIDIA's binaries.
"""

from envbuild.frameworks import Compiler, Profile

# Inductor rejects GPUs older than 7.0, and Triton's README lists 8.0 as the oldest supported.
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
