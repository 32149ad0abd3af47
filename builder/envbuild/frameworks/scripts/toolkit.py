"""The file names of the CUDA toolkit's libraries, for code that opens the libraries at run time."""

from typing import Dict, List

_LIBRARIES = ("cudart", "nvrtc", "cublas", "cufft", "curand", "cusolver", "cusparse")
# Since CUDA 10.1, each library has its own soname version. Each row applies until the CUDA version of the next row.
_NUMBERS = {
    (10, 1): "10.1 10.1 10 10 10 10 10",
    (10, 2): "10.2 10.2 10 10 10 10 10",
    (11, 0): "11.0 11.0 11 10 10 10 11",
    (11, 1): "11.0 11.1 11 10 10 11 11",
    (11, 2): "11.0 11.2 11 10 10 11 11",
    (12, 0): "12 12 12 11 10 11 12",
    (13, 0): "13 13 13 12 10 12 12",
}


def sonames(cuda: str) -> Dict[str, str]:
    """Return the soname of each library in a CUDA version, as in `{"cudart": "libcudart.so.12", ...}`.

    `cuda` is a version such as 12.4, or 12.x for the latest release of CUDA 12.
    """
    version = tuple(map(int, cuda.replace("x", "9").split(".")[:2]))
    rows = [row for first, row in _NUMBERS.items() if first <= version]
    numbers: List[str] = rows[-1].split() if rows else [cuda] * len(_LIBRARIES)
    return {name: f"lib{name}.so.{number}" for name, number in zip(_LIBRARIES, numbers)}
