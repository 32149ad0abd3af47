"""The benchmark models in Chainer. They run on CuPy if a GPU is available."""

import os
from typing import Any, List, Optional

import chainer
import numpy
from chainer import functions
from chainer.backends import cuda

from ...scripts.networks import RATE, Network, Step, channels_first

_HAS_GPU = cuda.available and os.environ.get("CUDA_VISIBLE_DEVICES") != "-1"
_move = cuda.to_gpu if _HAS_GPU else numpy.asarray


def open_device() -> Optional[str]:
    _move(numpy.zeros(1))
    return "GPU" if _HAS_GPU else None


def build(network: Network, kernels: List[Any], matrices: List[Any]) -> Step:
    kernels, matrices = (
        [chainer.Variable(_move(array)) for array in group] for group in (channels_first(kernels), matrices)
    )

    def step(batch: Any, targets: Any) -> float:
        x = _move(batch).transpose(0, 3, 1, 2) if kernels else _move(batch)
        for kernel in kernels:
            x = functions.max_pooling_2d(functions.relu(functions.convolution_2d(x, kernel)), 2, cover_all=False)
        x = x.reshape(len(batch), -1)
        for matrix in matrices[:-1]:
            x = functions.relu(functions.matmul(x, matrix))
        loss = -functions.sum(functions.log_softmax(functions.matmul(x, matrices[-1])) * _move(targets)) / len(batch)
        for weight, gradient in zip(kernels + matrices, chainer.grad([loss], kernels + matrices)):
            weight.array -= RATE * gradient.array
        return float(loss.array)

    return step
