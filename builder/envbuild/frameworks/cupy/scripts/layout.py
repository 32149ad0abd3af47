"""The location of CuPy's native code, excluding the optional modules for cuTENSOR and NCCL."""

import json
from typing import List, Optional

from ...scripts.elf import Library
from ...scripts.layouts import Layout, Opened, matching
from ...scripts.toolkit import sonames


def _opened(site: str, files: List[Library], cudnn_major: Optional[str]) -> Opened:
    # Since version 13, CuPy opens more and more CUDA libraries at run time. Only wheels record their CUDA version.
    for path in matching(site, "cupy/.data/_wheel.json"):
        with open(path) as file:
            return Opened(list(sonames(json.load(file)["cuda"]).values()))
    return Opened([])


LAYOUT = Layout(
    package="cupy",
    files=(
        "cupy/cuda/thrust.*.so",
        "cupy/cuda/cufft.*.so",
        "cupy_backends/cuda/api/*.so",
        # The layout of CuPy 7 and earlier. Their cuDNN module is included because Chainer needs it.
        *(f"cupy/cuda/{name}.*.so" for name in ("runtime", "driver", "nvrtc", "cudnn")),
        *(f"cupy/cuda/cu{name}.*.so" for name in ("blas", "rand", "solver", "sparse")),
        *(f"cupy_backends/cuda/libs/cu{name}.*.so" for name in ("blas", "rand", "solver", "sparse")),
        "cupy_backends/cuda/libs/nvrtc.*.so",
    ),
    opened=_opened,
    finds_wheels=True,
)
