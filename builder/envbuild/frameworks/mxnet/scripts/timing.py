"""The benchmark models in MXNet's imperative array API."""

import os
from typing import Any, List, Optional

import mxnet
from mxnet import autograd, nd

from ...scripts.networks import RATE, Network, Step, channels_first
from .train import convolve

# Counting the GPUs raises an error if there is no driver.
_HAS_GPU = os.environ.get("CUDA_VISIBLE_DEVICES") != "-1" and mxnet.context.num_gpus() > 0
_CONTEXT = mxnet.gpu() if _HAS_GPU else mxnet.cpu()


def open_device() -> Optional[str]:
    nd.zeros(1, _CONTEXT).wait_to_read()
    return "GPU" if _HAS_GPU else None


def build(network: Network, kernels: List[Any], matrices: List[Any]) -> Step:
    kernels, matrices = (
        [nd.array(array, _CONTEXT) for array in group] for group in (channels_first(kernels), matrices)
    )
    for weight in kernels + matrices:
        weight.attach_grad()

    def step(batch: Any, targets: Any) -> float:
        x, targets = nd.array(batch, _CONTEXT), nd.array(targets, _CONTEXT)
        with autograd.record():
            x = x.transpose((0, 3, 1, 2)) if kernels else x
            for kernel in kernels:
                x = nd.Pooling(nd.relu(convolve(x, kernel)), kernel=(2, 2), stride=(2, 2), pool_type="max")
            x = x.flatten()
            for matrix in matrices[:-1]:
                x = nd.relu(nd.dot(x, matrix))
            loss = -(targets * nd.log_softmax(nd.dot(x, matrices[-1]))).sum(1).mean()
        loss.backward()
        for weight in kernels + matrices:
            nd.sgd_update(weight, weight.grad, lr=RATE, out=weight)
        nd.waitall()
        return float(loss.asscalar())

    return step
