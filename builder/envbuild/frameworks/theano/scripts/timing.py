"""The benchmark models in Theano, on the device that THEANO_FLAGS selects."""

from typing import Any, List, Optional

import numpy
import theano
from theano import tensor
from theano.tensor.signal import pool

from ...scripts.networks import RATE, Network, Step


def open_device() -> Optional[str]:
    # Theano falls back to the CPU if the GPU fails to start, so check where a shared value is really stored.
    kind = type(theano.shared(numpy.ones((2, 2), "float32"))).__name__
    return "GPU" if kind.startswith(("Gpu", "Cuda")) else None


def build(network: Network, kernels: List[Any], matrices: List[Any]) -> Step:
    filters = [theano.shared(kernel.transpose(3, 2, 0, 1).copy()) for kernel in kernels]
    layers = [theano.shared(matrix) for matrix in matrices]
    inputs, labels = tensor.ftensor4() if filters else tensor.fmatrix(), tensor.fmatrix()
    x = inputs.dimshuffle(0, 3, 1, 2) if filters else inputs
    for kernel in filters:
        x = pool.pool_2d(tensor.nnet.relu(tensor.nnet.conv2d(x, kernel)), (2, 2), ignore_border=True)
    x = x.flatten(2)
    for matrix in layers[:-1]:
        x = tensor.nnet.relu(x.dot(matrix))
    loss = tensor.nnet.categorical_crossentropy(tensor.nnet.softmax(x.dot(layers[-1])), labels).mean()
    weights = filters + layers
    moved = [
        (weight - RATE * gradient).astype("float32") for weight, gradient in zip(weights, theano.grad(loss, weights))
    ]
    train = theano.function([inputs, labels], loss, updates=list(zip(weights, moved)))
    return lambda batch, targets: float(train(batch, targets))
