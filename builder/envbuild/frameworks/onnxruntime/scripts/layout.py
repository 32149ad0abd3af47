"""The native code of ONNX Runtime's CUDA provider."""

import re
from typing import List, Optional

from ...scripts.elf import Library
from ...scripts.layouts import Layout, Opened, matching


def _opened(site: str, files: List[Library], cudnn_major: Optional[str]) -> Opened:
    if not files:
        return Opened([])
    # Up to 1.15 it links nothing, and loads its libraries from Python. From 1.28 it opens cuDNN when it needs that.
    names = []
    for path in matching(site, "onnxruntime/capi/_ld_preload.py"):
        with open(path, encoding="utf-8") as file:
            names += re.findall(r'CDLL\("(libcu\w+\.so[.\d]*)"', file.read())
    has_cudnn = any(name.startswith("libcudnn") for name in names + files[0].needed)
    # That of 1.20 crashes as it loads unless it finds these.
    symbols = re.findall(r"\0(cu[A-Z]\w+)(?=\0)", files[0].section(".rodata").decode("latin-1"))
    return Opened(names if has_cudnn else [*names, "libcudnn.so.9"], driver_symbols=symbols)


LAYOUT = Layout(package="onnxruntime", files=("onnxruntime/capi/libonnxruntime_providers_cuda.so",), opened=_opened)
