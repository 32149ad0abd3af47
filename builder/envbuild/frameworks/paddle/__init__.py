"""The profile of PaddlePaddle."""

from envbuild.frameworks import Profile

PROFILE = Profile(
    name="paddle",
    title="PaddlePaddle",
    module="paddle",
    precedence=6,
    is_secondary=True,
    distributions=("paddlepaddle", "paddlepaddle-gpu"),
    # Up to 2.4, only an empty list means "no GPU". With any other value, Paddle fails if the driver has no GPU.
    device_env=lambda release, gpu: {} if gpu else {"CUDA_VISIBLE_DEVICES": ""},
)
