"""The benchmark models in PyTorch's eager mode."""

from typing import Any, List, Optional

import torch
from torch.nn import functional

from ...scripts.networks import RATE, Network, Step


def open_device() -> Optional[str]:
    if not torch.cuda.is_available():
        return None
    torch.ones(1, device="cuda").sum().item()
    return str(torch.cuda.get_device_name(0))


def build(network: Network, kernels: List[Any], matrices: List[Any]) -> Step:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    filters = [torch.tensor(k.transpose(3, 2, 0, 1).copy(), device=device, requires_grad=True) for k in kernels]
    layers = [torch.tensor(matrix, device=device, requires_grad=True) for matrix in matrices]
    optimizer = torch.optim.SGD(filters + layers, lr=RATE)

    def step(batch: Any, targets: Any) -> float:
        x = torch.from_numpy(batch).to(device)
        if filters:
            x = x.permute(0, 3, 1, 2).contiguous()
        for kernel in filters:
            x = functional.max_pool2d(functional.conv2d(x, kernel).relu(), 2)
        x = x.reshape(len(batch), -1)
        for matrix in layers[:-1]:
            x = (x @ matrix).relu()
        loss = -(torch.from_numpy(targets).to(device) * functional.log_softmax(x @ layers[-1], 1)).sum(1).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return step
