"""The location of Chainer's native code. The list is empty, because CuPy provides all of the GPU code."""

from ...scripts.layouts import Layout

LAYOUT = Layout(package="chainer", files=())
