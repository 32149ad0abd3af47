"""The location of the native code that Theano uses, which belongs to the pygpu package."""

from typing import List, Optional

from ...scripts.elf import Library
from ...scripts.layouts import Layout, Opened


def _opened(site: str, files: List[Library], cudnn_major: Optional[str]) -> Opened:
    # libgpuarray opens the first two without a version, and Theano compiles its convolutions with -lcudnn.
    return Opened(["libnvrtc.so", "libcublas.so", "libcudnn.so"] if files else [])


LAYOUT = Layout(package="pygpu", files=("pygpu/gpuarray*.so",), opened=_opened)
