"""The native code of MXNet, which links every CUDA library that it uses."""

from ...scripts.layouts import Layout

LAYOUT = Layout(package="mxnet", files=("mxnet/libmxnet.so",))
