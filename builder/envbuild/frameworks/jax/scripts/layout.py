"""The location of JAX's native code, and the CUDA libraries that JAX opens at run time."""

import importlib
import os
from typing import List, Optional

from ...scripts.elf import Library
from ...scripts.layouts import Layout, Opened, cudnn_version, matching


def _opened(site: str, files: List[Library], cudnn_major: Optional[str]) -> Opened:
    found = matching(site, "jax_cuda*_plugin/_versions*.so", "jaxlib/cuda/_versions*.so")
    if not found:
        return Opened([])
    built = importlib.import_module(os.path.relpath(found[-1], site).partition(".")[0].replace("/", "."))
    cuda, cudnn = built.cuda_runtime_build_version() // 1000, cudnn_version(built.cudnn_build_version())
    versions = {"cudart": "11.0" if cuda == 11 else cuda, "cublas": cuda, "cudnn": cudnn.partition(".")[0]}
    for name in ("cufft", "cusolver", "cusparse"):
        versions[name] = getattr(built, name + "_build_version")() // 1000
    if cuda > 11:
        versions["cupti"] = cuda
    return Opened([f"lib{name}.so.{version}" for name, version in versions.items()], cudnn)


LAYOUT = Layout(
    package="jaxlib",
    files=("jax_plugins/xla_cuda*/*.so", "jax_cuda*_plugin/*.so", "jaxlib/cuda/*.so"),
    opened=_opened,
    finds_wheels=True,
)
