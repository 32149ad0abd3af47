"""The location of ONNX Runtime's CUDA provider, and the CUDA libraries that it opens at run time."""

import re
from typing import List, Optional

from ...scripts.elf import Library
from ...scripts.layouts import Layout, Opened, matching


def _opened(site: str, files: List[Library], cudnn_major: Optional[str]) -> Opened:
    if not files:
        return Opened([])
    # Up to 1.15, Python code preloads the CUDA libraries. Since 1.28, the provider opens cuDNN on first use.
    names = []
    for path in matching(site, "onnxruntime/capi/_ld_preload.py"):
        with open(path, encoding="utf-8") as file:
            names += re.findall(r'CDLL\("(libcu\w+\.so[.\d]*)"', file.read())
    has_cudnn = any(name.startswith("libcudnn") for name in names + files[0].needed)
    # The provider of 1.20 crashes while loading unless the driver library defines these symbols.
    symbols = re.findall(r"\0(cu[A-Z]\w+)(?=\0)", files[0].section(".rodata").decode("latin-1"))
    return Opened(names if has_cudnn else [*names, "libcudnn.so.9"], driver_symbols=symbols)


LAYOUT = Layout(package="onnxruntime", files=("onnxruntime/capi/libonnxruntime_providers_cuda.so",), opened=_opened)
