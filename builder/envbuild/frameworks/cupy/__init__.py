"""The profile of CuPy, which has a package for each CUDA version and compiles most kernels with NVRTC on first use."""

from envbuild.frameworks import Profile

_TOOLKITS = "80 90 91 92 100 101 102 110 111 112 113 114 115 116 117 11x 12x 13x"

PROFILE = Profile(
    name="cupy",
    title="CuPy",
    module="cupy",
    precedence=9,
    is_secondary=True,
    distributions=("cupy", *(f"cupy-cuda{toolkit}" for toolkit in _TOOLKITS.split())),
    needs_gpu=True,
    probe=lambda release: "kernel",
    timed="training, against NumPy on the CPU",
    has_own_cudnn=True,
)
