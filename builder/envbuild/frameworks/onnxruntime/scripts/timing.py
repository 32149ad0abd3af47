"""The benchmark models in ONNX Runtime, which runs inference only."""

import os
from typing import Any, List, Optional

import numpy
import onnxruntime

from ...scripts.networks import Network, Step, channels_first
from .compute import CPU, CUDA, model
from .graph import Graph

_ON_CPU = os.environ.get("CUDA_VISIBLE_DEVICES") == "-1" or CUDA not in onnxruntime.get_available_providers()
_PROVIDERS = [CPU] if _ON_CPU else [CUDA, CPU]


def open_device() -> Optional[str]:
    return "GPU" if CUDA in onnxruntime.InferenceSession(model(), providers=_PROVIDERS).get_providers() else None


def build(network: Network, kernels: List[Any], matrices: List[Any]) -> Step:
    graph = Graph()
    if kernels:
        graph.add("Transpose", perm=(0, 3, 1, 2))
    for kernel in channels_first(kernels):
        graph.add("Conv", kernel)
        graph.add("Relu")
        graph.add("MaxPool", kernel_shape=(2, 2), strides=(2, 2))
    graph.add("Flatten")
    for number, matrix in enumerate(matrices, 1):
        graph.add("MatMul", matrix)
        graph.add("Relu" if number < len(matrices) else "LogSoftmax")
    session = onnxruntime.InferenceSession(graph.model(), providers=_PROVIDERS)
    session.disable_fallback()
    return lambda batch, targets: float(-numpy.sum(targets * session.run(None, {"x": batch})[0], axis=1).mean())
