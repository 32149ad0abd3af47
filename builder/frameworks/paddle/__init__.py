"""PaddlePaddle."""

from builder.frameworks import Profile

PROFILE = Profile(
    name="paddle",
    title="PaddlePaddle",
    module="paddle",
    precedence=6,
    is_secondary=True,
    distributions=("paddlepaddle", "paddlepaddle-gpu"),
)
