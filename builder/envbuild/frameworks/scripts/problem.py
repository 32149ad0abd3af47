"""The test network that verification trains: two convolutions and a dense layer, fitted by plain gradient descent.

The data and weights use fixed seeds, so a CPU and a GPU must produce the same loss at every step. The activation is
tanh because it keeps rounding differences from growing, and because XLA needs libdevice to compile it.
"""

from typing import Any, List, Sequence, Tuple

import numpy

STEPS = 20
RATE = 0.01  # the default learning rate of the "sgd" optimizer in front ends
BATCH, SIDE, CHANNELS, FILTERS, OUTPUTS = 32, 12, 3, 8, 4
FEATURES = (SIDE - 4) ** 2 * FILTERS
SHAPES = [(3, 3, CHANNELS, FILTERS), (3, 3, FILTERS, FILTERS), (FEATURES, OUTPUTS)]


def data() -> Tuple[Any, Any]:
    """Return the training images, in channels-last order, and their target values."""
    random = numpy.random.RandomState(0)
    return random.randn(BATCH, SIDE, SIDE, CHANNELS).astype("float32"), random.randn(BATCH, OUTPUTS).astype("float32")


def weights(shapes: Sequence[Tuple[int, ...]] = SHAPES) -> List[Any]:
    random = numpy.random.RandomState(1)
    scales = {4: 0.15, 2: 0.04}
    return [(random.randn(*s) * scales[len(s)] if len(s) > 1 else numpy.zeros(s)).astype("float32") for s in shapes]


def channels_first() -> Tuple[Any, Any, List[Any]]:
    """Return the test network's images, targets and weights, converted to channels-first order."""
    (images, targets), (first, second, dense) = data(), weights()
    dense = dense.reshape(-1, FILTERS, OUTPUTS).transpose(1, 0, 2).reshape(FEATURES, OUTPUTS)
    kernels = [kernel.transpose(3, 2, 0, 1).copy() for kernel in (first, second)]
    return images.transpose(0, 3, 1, 2).copy(), targets, [*kernels, dense]
