"""The location of MXNet's native code, which links directly to every CUDA library that it uses."""

from ...scripts.layouts import Layout

LAYOUT = Layout(package="mxnet", files=("mxnet/libmxnet.so",))
