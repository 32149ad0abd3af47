"""Layers and their gradients in plain array operations, which NumPy and CuPy both run. Channels come last."""

from typing import Any, Iterator, List, Tuple

from . import problem


def convolve(images: Any, kernel: Any) -> Any:
    total: Any = sum(_rows(images[window]).dot(kernel[offset]) for offset, window in _windows(images))
    return total.reshape(len(images), images.shape[1] - 2, images.shape[2] - 2, -1)


def convolution_slopes(xp: Any, images: Any, kernel: Any, slope: Any) -> Tuple[Any, Any]:
    """The gradients of a convolution's images and kernel, from that of its result."""
    of_images, of_kernel = xp.zeros_like(images), xp.zeros_like(kernel)
    for offset, window in _windows(images):
        of_kernel[offset] = _rows(images[window]).T.dot(_rows(slope))
        of_images[window] += _rows(slope).dot(kernel[offset].T).reshape(images[window].shape)
    return of_images, of_kernel


def activations(xp: Any, images: Any, weights: List[Any]) -> List[Any]:
    """What each layer of the common problem's network takes in, and last what the network puts out."""
    first = xp.tanh(convolve(images, weights[0]))
    second = xp.tanh(convolve(first, weights[1]))
    return [images, first, second, second.reshape(problem.BATCH, -1).dot(weights[2])]


def _windows(images: Any) -> Iterator[Tuple[Tuple[int, int], Tuple[slice, ...]]]:
    """Each place in a 3x3 kernel, with the part of the images that it passes over."""
    height, width = images.shape[1] - 2, images.shape[2] - 2
    for down in range(3):
        for across in range(3):
            yield (down, across), (slice(None), slice(down, down + height), slice(across, across + width))


def _rows(images: Any) -> Any:
    return images.reshape(-1, images.shape[-1])
