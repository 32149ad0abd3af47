"""How a framework's `layout.py` says, as LAYOUT, where its native code is and which CUDA libraries that opens."""

import glob
import importlib.util
import os
import sys
from typing import Callable, List, NamedTuple, Optional, Sequence, Tuple

from .elf import Library


class Opened(NamedTuple):
    """The CUDA libraries that a framework opens by name instead of linking them."""

    names: List[str]
    cudnn: Optional[str] = None
    """The cuDNN that it was compiled with, where it says."""
    toolkit: Optional[str] = None
    """The CUDA directory that is compiled into it."""
    driver_symbols: Sequence[str] = ()
    """What it asks the driver's library for by name."""


class Layout(NamedTuple):
    """The native code of a framework."""

    package: Optional[str]
    files: Tuple[str, ...]
    """Patterns, from the directory that holds the package. The file with its own kernels comes first."""
    opened: Callable[[str, List[Library], Optional[str]], Opened] = lambda site, files, cudnn_major: Opened([])
    """From that directory, those files and the cuDNN major that is expected."""
    finds_wheels: bool = False
    """Whether its Python code loads libraries from `nvidia-*` wheels that the loader would not find."""


def site_of(package: str) -> Optional[str]:
    """The directory that holds a package."""
    spec = importlib.util.find_spec(package)
    return os.path.dirname(os.path.dirname(spec.origin)) if spec and spec.origin else None


def matching(directory: str, *patterns: str) -> List[str]:
    return [path for pattern in patterns for path in sorted(glob.glob(os.path.join(glob.escape(directory), pattern)))]


def in_wheels(pattern: str) -> List[str]:
    """The paths that match below the directory of NVIDIA's wheels."""
    return [path for directory in sys.path for path in matching(directory, "nvidia/" + pattern)]


def cudnn_version(number: int) -> str:
    """8100 is 8.1.0, and from cuDNN 9 there is one more digit."""
    major, rest = divmod(number, 10000 if number >= 90000 else 1000)
    return f"{major}.{rest // 100}.{rest % 100}"
