"""Chainer has no native code. What runs on a GPU is CuPy's."""

from ...scripts.layouts import Layout

LAYOUT = Layout(package="chainer", files=())
