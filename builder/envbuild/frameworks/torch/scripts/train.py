"""Trains the test network with PyTorch 1.0 or later, which never falls back to the CPU silently."""

from typing import Any, Callable, Dict

import torch

from ...scripts import problem


def describe() -> Dict[str, Any]:
    facts = {"version": str(torch.__version__), "cuda_build": bool(torch.version.cuda)}
    if hasattr(getattr(torch._C, "_cudnn", None), "getCompileVersion"):
        facts["built_cudnn"] = "{}.{}.{}".format(*torch._C._cudnn.getCompileVersion())
    return facts


def train(gpu: bool, record: Callable[[Any], None]) -> str:
    device = torch.device("cuda" if gpu else "cpu")
    arrays = problem.channels_first()
    images, targets = (torch.from_numpy(array).to(device) for array in arrays[:2])
    weights = [torch.from_numpy(weight).to(device).requires_grad_() for weight in arrays[2]]
    for _ in range(problem.STEPS):
        hidden = images
        for kernel in weights[:2]:
            hidden = torch.tanh(torch.nn.functional.conv2d(hidden, kernel))
        loss = torch.nn.functional.mse_loss(hidden.reshape(problem.BATCH, -1).mm(weights[2]), targets)
        gradients = torch.autograd.grad(loss, weights)
        with torch.no_grad():
            for weight, gradient in zip(weights, gradients):
                weight.sub_(problem.RATE * gradient)
        record(loss.detach().cpu().numpy())
    return str(gradients[0].device)
