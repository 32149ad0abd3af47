"""Trains the test network with Chainer 6 or 7."""

import sys
from typing import Any, Callable, Dict

import chainer
import numpy
from chainer import functions
from chainer.backends import cuda

from ...scripts import problem


def describe() -> Dict[str, Any]:
    if "cupy" in sys.modules:
        cuda.check_cuda_available()  # raises the CuPy error that `import chainer` suppressed, if any
    return {"version": chainer.__version__, "cuda_build": cuda.available}


def train(gpu: bool, record: Callable[[Any], None]) -> str:
    move = cuda.to_gpu if gpu else numpy.asarray
    arrays = problem.channels_first()
    images, targets = map(move, arrays[:2])
    weights = [chainer.Variable(move(weight)) for weight in arrays[2]]
    for _ in range(problem.STEPS):
        hidden = images
        for kernel in weights[:2]:
            hidden = functions.tanh(functions.convolution_2d(hidden, kernel))
        loss = functions.mean_squared_error(functions.matmul(hidden.reshape(problem.BATCH, -1), weights[2]), targets)
        for weight, gradient in zip(weights, chainer.grad([loss], weights)):
            weight.array -= problem.RATE * gradient.array
        record(loss.array)
    return "cpu" if isinstance(hidden.array, numpy.ndarray) else "cuda"
