"""PaddlePaddle."""

from envbuild.frameworks import Profile

PROFILE = Profile(
    name="paddle",
    title="PaddlePaddle",
    module="paddle",
    precedence=6,
    is_secondary=True,
    distributions=("paddlepaddle", "paddlepaddle-gpu"),
    # Up to 2.4 it takes only an empty list for "no card", and otherwise fails when the driver shows none.
    device_variables=lambda release, gpu: {} if gpu else {"CUDA_VISIBLE_DEVICES": ""},
)
