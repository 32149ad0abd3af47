"""The location of TensorFlow's native code, and the CUDA libraries that TensorFlow opens at run time."""

import re
from typing import Dict, List, Optional

from ...scripts.elf import Library
from ...scripts.layouts import Layout, Opened, matching


def _defines(site: str, *headers: str) -> Dict[str, str]:
    for path in matching(site, *["tensorflow*/include/" + header for header in headers]):
        with open(path, encoding="utf-8", errors="replace") as file:
            return dict(re.findall(r'^#define (\w+) "?([^"\s]*)', file.read(), re.MULTILINE))
    return {}


def _opened(site: str, files: List[Library], cudnn_major: Optional[str]) -> Opened:
    # TensorFlow joins a library's name and version at run time, from the macros in a header that it ships.
    config = _defines(site, "*/local_config_cuda/cuda/cuda/cuda_config.h", "*/gpus/cuda/cuda_config.h")
    linked = [name.partition(".so.")[2] for file in files for name in file.needed if name.startswith("libcudart.")]
    cuda = config.get("TF_CUDA_VERSION") or next((version for version in linked if float(version) <= 10), None)
    if not cuda or not files:
        return Opened([])
    shared = config.get("TF_CUDA_LIB_VERSION") or config.get("TF_CUBLAS_VERSION")
    # TensorFlow has a function to open each library that it uses. The oldest releases do not export those functions.
    openers = re.findall(rb"Get(Cublas|Cufft|Curand|Cusolver|Cusparse)DsoHandle", files[0].section(".dynstr"))
    names = sorted({name.decode().lower() for name in openers}) or ["cublas", "cufft", "curand"]
    versions = {name: config.get(f"TF_{name.upper()}_VERSION") or shared or cuda for name in names}
    versions["cudart"] = config.get("TF_CUDART_VERSION") or cuda
    versions["cudnn"] = config.get("TF_CUDNN_VERSION") or cudnn_major or ""
    cudnn = _defines(site, "third_party/gpus/cudnn/include/cudnn_version.h", "third_party/gpus/cudnn/cudnn_version.h")
    return Opened(
        [f"lib{name}.so.{version}" for name, version in versions.items() if version],
        "{CUDNN_MAJOR}.{CUDNN_MINOR}".format(**cudnn) if "CUDNN_MINOR" in cudnn else None,
        config.get("TF_CUDA_TOOLKIT_PATH"),
    )


LAYOUT = Layout(
    package="tensorflow",
    files=(
        "tensorflow*/libtensorflow_framework.so*",
        "tensorflow*/libtensorflow_cc.so*",
        "tensorflow*/python/_pywrap_tensorflow_internal.so",
        "tensorflow*/python/_pywrap_tensorflow.so",
    ),
    opened=_opened,
)
