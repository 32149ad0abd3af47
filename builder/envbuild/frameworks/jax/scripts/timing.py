"""The benchmark models in JAX, with each whole training step compiled by `jax.jit`."""

from typing import Any, List, Optional

import jax

from ...scripts.networks import RATE, Network, Step


def open_device() -> Optional[str]:
    device = jax.devices()[0]
    return str(device.device_kind) if device.platform == "gpu" else None


def _loss(weights: Any, x: Any, targets: Any) -> Any:
    kernels, matrices = weights
    for kernel in kernels:
        x = jax.lax.conv_general_dilated(x, kernel, (1, 1), "VALID", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        x = jax.lax.reduce_window(jax.nn.relu(x), -float("inf"), jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    x = x.reshape(len(x), -1)
    for matrix in matrices[:-1]:
        x = jax.nn.relu(x @ matrix)
    return -(targets * jax.nn.log_softmax(x @ matrices[-1])).sum(1).mean()


def _update(weights: Any, batch: Any, targets: Any) -> Any:
    loss, gradients = jax.value_and_grad(_loss)(weights, batch, targets)
    return loss, jax.tree_util.tree_map(lambda weight, gradient: weight - RATE * gradient, weights, gradients)


def build(network: Network, kernels: List[Any], matrices: List[Any]) -> Step:
    weights = jax.device_put((kernels, matrices))
    update = jax.jit(_update)

    def step(batch: Any, targets: Any) -> float:
        nonlocal weights
        loss, weights = update(weights, batch, targets)
        return float(loss)

    return step
