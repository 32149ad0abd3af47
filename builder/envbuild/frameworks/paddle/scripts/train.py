"""Trains the test network with PaddlePaddle 2.0 or later, in dynamic graph mode."""

from typing import Any, Callable, Dict

import paddle

from ...scripts import problem


def describe() -> Dict[str, Any]:
    return {"version": paddle.__version__, "cuda_build": paddle.is_compiled_with_cuda()}


def parameter(array: Any) -> Any:
    weight = paddle.create_parameter(list(array.shape), "float32")
    weight.set_value(array)
    return weight


def train(gpu: bool, record: Callable[[Any], None]) -> str:
    paddle.set_device("gpu" if gpu else "cpu")
    arrays = problem.channels_first()
    images, targets = map(paddle.to_tensor, arrays[:2])
    weights = [parameter(array) for array in arrays[2]]
    optimizer = paddle.optimizer.SGD(problem.RATE, parameters=weights)
    for _ in range(problem.STEPS):
        hidden = images
        for kernel in weights[:2]:
            hidden = paddle.tanh(paddle.nn.functional.conv2d(hidden, kernel))
        loss = paddle.nn.functional.mse_loss(paddle.matmul(paddle.flatten(hidden, 1), weights[2]), targets)
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        record(loss.numpy().item())
    return str(hidden.place)
