"""The benchmark models as array code, which runs on CuPy for a GPU and on NumPy for the CPU."""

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
    get_properties = getattr(xp.cuda.runtime, "getDeviceProperties", None)  # added in CuPy 8
    return get_properties(0)["name"].decode() if get_properties else "GPU"


def _pool(images: Any) -> Tuple[Any, Any]:
    """Apply 2x2 max pooling. Return the maxima, and a mask of their positions in the input."""
    height, width = images.shape[1] // 2, images.shape[2] // 2
    blocks = images[:, : 2 * height, : 2 * width].reshape(len(images), height, 2, width, 2, -1)
    maxima = blocks.max(axis=(2, 4))
    return maxima, blocks == maxima[:, :, None, :, None]


def _unpool(upstream: Any, mask: Any, images: Any) -> Any:
    spread = xp.zeros_like(images)
    height, width = 2 * upstream.shape[1], 2 * upstream.shape[2]
    spread[:, :height, :width] = (mask * upstream[:, :, None, :, None]).reshape(len(images), height, width, -1)
    return spread


def build(network: Network, kernels: List[Any], matrices: List[Any]) -> Step:
    kernels, matrices = ([xp.asarray(weight) for weight in weights] for weights in (kernels, matrices))

    def step(batch: Any, targets: Any) -> float:
        x, targets = xp.asarray(batch), xp.asarray(targets)
        convolutions = []
        inputs: List[Any] = []
        for kernel in kernels:
            active = xp.maximum(arrays.convolve(x, kernel), 0)
            pooled, mask = _pool(active)
            convolutions.append((kernel, x, active, mask))
            x = pooled
        shape, x = x.shape, x.reshape(len(x), -1)
        for matrix in matrices:
            inputs.append(xp.maximum(x, 0) if inputs else x)
            x = inputs[-1].dot(matrix)
        x = x - x.max(axis=1, keepdims=True)
        logs = x - xp.log(xp.exp(x).sum(axis=1, keepdims=True))

        upstream = (xp.exp(logs) - targets) / len(x)
        for matrix, layer_input in zip(matrices[::-1], inputs[::-1]):
            gradient, upstream = layer_input.T.dot(upstream), upstream.dot(matrix.T) * (layer_input > 0)
            matrix -= RATE * gradient
        upstream = upstream.reshape(shape)
        for kernel, layer_input, active, mask in convolutions[::-1]:
            upstream = _unpool(upstream, mask, active) * (active > 0)
            upstream, gradient = arrays.convolution_gradients(xp, layer_input, kernel, upstream)
            kernel -= RATE * gradient
        return float(-(targets * logs).sum(axis=1).mean())

    return step
