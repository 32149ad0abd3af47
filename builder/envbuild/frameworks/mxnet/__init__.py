"""The profile of MXNet."""

from envbuild.frameworks import Profile

_TOOLKITS = "80 90 91 92 100 101 102 110 111 112 113 114 115 116 117"

PROFILE = Profile(
    name="mxnet",
    title="MXNet",
    module="mxnet",
    precedence=7,
    is_secondary=True,
    distributions=("mxnet", *(f"mxnet-cu{toolkit}" for toolkit in _TOOLKITS.split())),
    other_builds=("mxnet-mkl", "mxnet-native", *(f"mxnet-cu{toolkit}mkl" for toolkit in _TOOLKITS.split())),
    may_embed_cudnn=True,
)
