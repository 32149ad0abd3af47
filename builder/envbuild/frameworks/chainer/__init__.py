"""The profile of Chainer, which runs on CuPy when it uses a GPU and on NumPy otherwise."""

from envbuild.frameworks import Profile

PROFILE = Profile(
    name="chainer",
    title="Chainer",
    module="chainer",
    precedence=8,
    is_secondary=True,
    distributions=("chainer",),
    backend_of=lambda release, configured: configured,
    without_cuda="is installed without CuPy",
)
