"""Trains the test network with MXNet, which never falls back to the CPU silently."""

from typing import Any, Callable, Dict

import mxnet
from mxnet import autograd, nd, runtime

from ...scripts import problem


def describe() -> Dict[str, Any]:
    return {"version": mxnet.__version__, "cuda_build": runtime.Features().is_enabled("CUDA")}


def convolve(images: Any, kernel: Any) -> Any:
    return nd.Convolution(images, kernel, kernel=(3, 3), num_filter=kernel.shape[0], no_bias=True)


def train(gpu: bool, record: Callable[[Any], None]) -> str:
    context = mxnet.gpu() if gpu else mxnet.cpu()
    arrays = problem.channels_first()
    images, targets, *weights = (nd.array(array, context) for array in [*arrays[:2], *arrays[2]])
    for weight in weights:
        weight.attach_grad()
    for _ in range(problem.STEPS):
        with autograd.record():
            hidden = images
            for kernel in weights[:2]:
                hidden = nd.tanh(convolve(hidden, kernel))
            loss = nd.square(nd.dot(hidden.flatten(), weights[2]) - targets).mean()
        loss.backward()
        for weight in weights:
            weight[:] = weight - problem.RATE * weight.grad
        record(loss.asscalar())
    return str(weights[0].grad.context)
