"""MXNet's imperative arrays."""

import os
from typing import Any, List, Optional

import mxnet
from mxnet import autograd, nd

from ...scripts.networks import RATE, Network, Step, channels_first
from .train import convolve

# With no driver, counting the cards is an error.
_HAS_GPU = os.environ.get("CUDA_VISIBLE_DEVICES") != "-1" and mxnet.context.num_gpus() > 0
_CONTEXT = mxnet.gpu() if _HAS_GPU else mxnet.cpu()


def open_device() -> Optional[str]:
    nd.zeros(1, _CONTEXT).wait_to_read()
    return "GPU" if _HAS_GPU else None


def build(network: Network, kernels: List[Any], matrices: List[Any]) -> Step:
    kernels, matrices = ([nd.array(one, _CONTEXT) for one in some] for some in (channels_first(kernels), matrices))
    for weight in kernels + matrices:
        weight.attach_grad()

    def step(rows: Any, truth: Any) -> float:
        x, truth = nd.array(rows, _CONTEXT), nd.array(truth, _CONTEXT)
        with autograd.record():
            x = x.transpose((0, 3, 1, 2)) if kernels else x
            for kernel in kernels:
                x = nd.Pooling(nd.relu(convolve(x, kernel)), kernel=(2, 2), stride=(2, 2), pool_type="max")
            x = x.flatten()
            for matrix in matrices[:-1]:
                x = nd.relu(nd.dot(x, matrix))
            loss = -(truth * nd.log_softmax(nd.dot(x, matrices[-1]))).sum(1).mean()
        loss.backward()
        for weight in kernels + matrices:
            nd.sgd_update(weight, weight.grad, lr=RATE, out=weight)
        nd.waitall()
        return float(loss.asscalar())

    return step
