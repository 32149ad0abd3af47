"""The task that every framework trains on: two convolutions and a dense layer, fitted by plain gradient descent.

Data and weights come from one seed, so a CPU and a GPU must give the same loss at every step. tanh keeps rounding
differences from growing, and needs libdevice under XLA.
"""

from typing import Any, List, Sequence, Tuple

import numpy

STEPS = 20
RATE = 0.01  # the default of the "sgd" that front ends offer
BATCH, SIDE, CHANNELS, FILTERS, OUTPUTS = 32, 12, 3, 8, 4
FEATURES = (SIDE - 4) ** 2 * FILTERS
SHAPES = [(3, 3, CHANNELS, FILTERS), (3, 3, FILTERS, FILTERS), (FEATURES, OUTPUTS)]


def data() -> Tuple[Any, Any]:
    """Images with their channels last, and targets."""
    random = numpy.random.RandomState(0)
    return random.randn(BATCH, SIDE, SIDE, CHANNELS).astype("float32"), random.randn(BATCH, OUTPUTS).astype("float32")


def weights(shapes: Sequence[Tuple[int, ...]] = SHAPES) -> List[Any]:
    random = numpy.random.RandomState(1)
    scales = {4: 0.15, 2: 0.04}
    return [(random.randn(*s) * scales[len(s)] if len(s) > 1 else numpy.zeros(s)).astype("float32") for s in shapes]


def channels_first() -> Tuple[Any, Any, List[Any]]:
    """Images, targets and weights of the same task, with the channels ahead of height and width."""
    (images, targets), (first, second, dense) = data(), weights()
    dense = dense.reshape(-1, FILTERS, OUTPUTS).transpose(1, 0, 2).reshape(FEATURES, OUTPUTS)
    kernels = [kernel.transpose(3, 2, 0, 1).copy() for kernel in (first, second)]
    return images.transpose(0, 3, 1, 2).copy(), targets, [*kernels, dense]
