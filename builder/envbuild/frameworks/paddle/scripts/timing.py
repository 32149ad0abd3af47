"""The benchmark models in PaddlePaddle's dynamic graph mode, on its default device."""

import os
from typing import Any, List, Optional

import paddle
from paddle.nn import functional

from ...scripts.networks import RATE, Network, Step, channels_first
from .train import parameter


def open_device() -> Optional[str]:
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "":
        paddle.set_device("cpu")
    return "GPU" if paddle.zeros([1]).place.is_gpu_place() else None


def build(network: Network, kernels: List[Any], matrices: List[Any]) -> Step:
    kernels, matrices = ([parameter(array) for array in group] for group in (channels_first(kernels), matrices))
    optimizer = paddle.optimizer.SGD(RATE, parameters=kernels + matrices)

    def step(batch: Any, targets: Any) -> float:
        x = paddle.to_tensor(batch)
        x = paddle.transpose(x, [0, 3, 1, 2]) if kernels else x
        for kernel in kernels:
            x = functional.max_pool2d(functional.relu(functional.conv2d(x, kernel)), 2)
        x = paddle.flatten(x, 1)
        for matrix in matrices[:-1]:
            x = functional.relu(paddle.matmul(x, matrix))
        logs = functional.log_softmax(paddle.matmul(x, matrices[-1]))
        loss = -paddle.mean(paddle.sum(paddle.to_tensor(targets) * logs, 1))
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        return float(loss.numpy().item())

    return step
