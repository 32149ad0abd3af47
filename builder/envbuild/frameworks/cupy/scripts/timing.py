"""CuPy on a GPU, and NumPy with the same code on the CPU."""

import importlib
import os
from typing import Any, List, Optional, Tuple

from ...scripts import arrays
from ...scripts.networks import RATE, Network, Step

xp: Any = importlib.import_module("numpy" if os.environ.get("CUDA_VISIBLE_DEVICES") == "-1" else "cupy")


def open_device() -> Optional[str]:
    if xp.__name__ != "cupy":
        return None
    xp.zeros(1)
    ask = getattr(xp.cuda.runtime, "getDeviceProperties", None)  # from 8
    return ask(0)["name"].decode() if ask else "GPU"


def _pool(images: Any) -> Tuple[Any, Any]:
    """The maxima, and where each of them was."""
    height, width = images.shape[1] // 2, images.shape[2] // 2
    blocks = images[:, : 2 * height, : 2 * width].reshape(len(images), height, 2, width, 2, -1)
    maxima = blocks.max(axis=(2, 4))
    return maxima, blocks == maxima[:, :, None, :, None]


def _unpool(slope: Any, locations: Any, images: Any) -> Any:
    spread = xp.zeros_like(images)
    height, width = 2 * slope.shape[1], 2 * slope.shape[2]
    spread[:, :height, :width] = (locations * slope[:, :, None, :, None]).reshape(len(images), height, width, -1)
    return spread


def build(network: Network, kernels: List[Any], matrices: List[Any]) -> Step:
    kernels, matrices = ([xp.asarray(weight) for weight in weights] for weights in (kernels, matrices))

    def step(rows: Any, truth: Any) -> float:
        x, truth = xp.asarray(rows), xp.asarray(truth)
        convolutions = []
        inputs: List[Any] = []
        for kernel in kernels:
            active = xp.maximum(arrays.convolve(x, kernel), 0)
            pooled, locations = _pool(active)
            convolutions.append((kernel, x, active, locations))
            x = pooled
        shape, x = x.shape, x.reshape(len(x), -1)
        for matrix in matrices:
            inputs.append(xp.maximum(x, 0) if inputs else x)
            x = inputs[-1].dot(matrix)
        x = x - x.max(axis=1, keepdims=True)
        logs = x - xp.log(xp.exp(x).sum(axis=1, keepdims=True))

        slope = (xp.exp(logs) - truth) / len(x)
        for matrix, taken in zip(matrices[::-1], inputs[::-1]):
            gradient, slope = taken.T.dot(slope), slope.dot(matrix.T) * (taken > 0)
            matrix -= RATE * gradient
        slope = slope.reshape(shape)
        for kernel, taken, active, locations in convolutions[::-1]:
            slope = _unpool(slope, locations, active) * (active > 0)
            slope, gradient = arrays.convolution_slopes(xp, taken, kernel, slope)
            kernel -= RATE * gradient
        return float(-(truth * logs).sum(axis=1).mean())

    return step
