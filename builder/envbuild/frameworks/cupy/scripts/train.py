"""Trains the test network with CuPy. On the CPU, NumPy runs the same code to produce the reference losses."""

from typing import Any, Callable, Dict

import cupy
import numpy

from ...scripts import arrays, problem


def describe() -> Dict[str, Any]:
    return {"version": cupy.__version__, "cuda_build": True}


def train(gpu: bool, record: Callable[[Any], None]) -> str:
    xp = cupy if gpu else numpy
    images, targets = map(xp.asarray, problem.data())
    weights = [xp.asarray(weight) for weight in problem.weights()]
    for _ in range(problem.STEPS):
        *inputs, outputs = arrays.activations(xp, images, weights)
        record(((outputs - targets) ** 2).mean())
        upstream = 2 * (outputs - targets) / outputs.size
        gradients = [inputs[2].reshape(problem.BATCH, -1).T.dot(upstream)]
        upstream = upstream.dot(weights[2].T).reshape(inputs[2].shape)
        for layer in (1, 0):
            upstream = upstream * (1 - inputs[layer + 1] ** 2)
            upstream, gradient = arrays.convolution_gradients(xp, inputs[layer], weights[layer], upstream)
            gradients.insert(0, gradient)
        weights = [weight - problem.RATE * gradient for weight, gradient in zip(weights, gradients)]
    return f"cuda:{weights[0].device.id}" if gpu else "cpu"
