"""Network layers and their gradients as plain array operations, for both NumPy and CuPy. Images are channels-last."""

from typing import Any, Iterator, List, Tuple

from . import problem


def convolve(images: Any, kernel: Any) -> Any:
    total: Any = sum(_rows(images[window]).dot(kernel[offset]) for offset, window in _windows(images))
    return total.reshape(len(images), images.shape[1] - 2, images.shape[2] - 2, -1)


def convolution_gradients(xp: Any, images: Any, kernel: Any, output_gradient: Any) -> Tuple[Any, Any]:
    """Return the gradients of a convolution's input and kernel, given the gradient of its output."""
    image_gradient, kernel_gradient = xp.zeros_like(images), xp.zeros_like(kernel)
    for offset, window in _windows(images):
        kernel_gradient[offset] = _rows(images[window]).T.dot(_rows(output_gradient))
        image_gradient[window] += _rows(output_gradient).dot(kernel[offset].T).reshape(images[window].shape)
    return image_gradient, kernel_gradient


def activations(xp: Any, images: Any, weights: List[Any]) -> List[Any]:
    """Run the test network forwards. Return the input of each layer, followed by the network's output."""
    first = xp.tanh(convolve(images, weights[0]))
    second = xp.tanh(convolve(first, weights[1]))
    return [images, first, second, second.reshape(problem.BATCH, -1).dot(weights[2])]


def _windows(images: Any) -> Iterator[Tuple[Tuple[int, int], Tuple[slice, ...]]]:
    """Yield each position in a 3x3 kernel, with the slice of the images that its weights are applied to."""
    height, width = images.shape[1] - 2, images.shape[2] - 2
    for down in range(3):
        for across in range(3):
            yield (down, across), (slice(None), slice(down, down + height), slice(across, across + width))


def _rows(images: Any) -> Any:
    return images.reshape(-1, images.shape[-1])
