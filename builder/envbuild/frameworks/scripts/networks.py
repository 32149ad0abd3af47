"""The two models that `envbuild bench` times, defined once so that every framework does the same work.

Each convolution is 3x3, unpadded, and followed by ReLU and 2x2 max pooling. Training is SGD on cross-entropy.
"""

from typing import Any, Callable, List, NamedTuple, Tuple

RATE = 0.01

Step = Callable[[Any, Any], float]
"""A function that trains on one batch of inputs and labels from host memory, and returns the loss."""


class Network(NamedTuple):
    name: str
    input: Tuple[int, ...]
    channels: Tuple[int, ...]
    widths: Tuple[int, ...]
    rows: int
    batches: Tuple[int, ...]


NETWORKS = (
    Network("dense", input=(11,), channels=(), widths=(16, 16, 2), rows=1000, batches=(10, 100, 1000)),
    Network("cnn", input=(100, 60, 3), channels=(32, 64, 64, 128), widths=(128, 10), rows=128, batches=(4, 16, 64)),
)


def initial_weights(network: Network, random: Any) -> Tuple[List[Any], List[Any]]:
    """Return random convolution kernels, shaped (height, width, in, out), and dense matrices, shaped (in, out)."""

    def draw(inputs: int, *shape: int) -> Any:
        return (random.standard_normal(shape) / inputs**0.5).astype("float32")

    kernels, matrices = [], []
    sides, depth = list(network.input[:-1]), network.input[-1]
    for channels in network.channels:
        kernels.append(draw(9 * depth, 3, 3, depth, channels))
        sides, depth = [(side - 2) // 2 for side in sides], channels
    for side in sides:
        depth *= side
    for width in network.widths:
        matrices.append(draw(depth, depth, width))
        depth = width
    return kernels, matrices


def channels_first(kernels: List[Any]) -> List[Any]:
    """Transpose convolution kernels to the shape (out, in, height, width)."""
    return [kernel.transpose(3, 2, 0, 1).copy() for kernel in kernels]
