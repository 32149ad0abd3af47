"""Trains the test network with JAX. The caller sets JAX_PLATFORMS, so that an unusable GPU raises an error."""

from typing import Any, Callable, Dict, List, Tuple

import jax

from ...scripts import problem


def describe() -> Dict[str, Any]:
    return {"version": jax.__version__}


def device_of(array: Any) -> str:
    return " ".join(f"{device.platform}:{device.id}" for device in array.devices())


def train(gpu: bool, record: Callable[[Any], None]) -> str:
    device = jax.devices("gpu" if gpu else "cpu")[0]
    (images, targets), weights = jax.device_put((problem.data(), problem.weights()), device)
    step = jax.jit(_step)
    for _ in range(problem.STEPS):
        loss, weights = step(weights, images, targets)
        record(loss)
    return device_of(weights[0])


def _loss(weights: List[Any], images: Any, targets: Any) -> Any:
    order = ("NHWC", "HWIO", "NHWC")
    for kernel in weights[:2]:
        images = jax.numpy.tanh(jax.lax.conv_general_dilated(images, kernel, (1, 1), "VALID", dimension_numbers=order))
    return ((images.reshape(problem.BATCH, -1) @ weights[2] - targets) ** 2).mean()


def _step(weights: List[Any], images: Any, targets: Any) -> Tuple[Any, List[Any]]:
    loss, gradients = jax.value_and_grad(_loss)(weights, images, targets)
    return loss, [weight - problem.RATE * gradient for weight, gradient in zip(weights, gradients)]
