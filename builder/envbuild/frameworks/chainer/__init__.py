"""Chainer: a front end of CuPy on a GPU, and of nothing but NumPy on the CPU."""

from envbuild.frameworks import Profile

PROFILE = Profile(
    name="chainer",
    title="Chainer",
    module="chainer",
    precedence=8,
    is_secondary=True,
    distributions=("chainer",),
    backend_of=lambda release, configured: configured,
    without_cuda="has no CuPy beside it",
)
