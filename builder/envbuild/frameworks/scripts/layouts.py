"""The types and helpers with which each framework's `layout.py` describes its native code, as `LAYOUT`."""

import glob
import importlib.util
import os
import sys
from typing import Callable, List, NamedTuple, Optional, Sequence, Tuple

from .elf import Library


class Opened(NamedTuple):
    """The CUDA libraries that a framework opens at run time instead of linking them, and facts about its build."""

    names: List[str]
    cudnn: Optional[str] = None
    """The cuDNN version that the framework was compiled with, if its files record the version."""
    toolkit: Optional[str] = None
    """The path of the CUDA toolkit that is compiled into the framework."""
    driver_symbols: Sequence[str] = ()
    """The symbols that the framework looks up in the NVIDIA driver library at run time."""


class Layout(NamedTuple):
    """The location of a framework's native code."""

    package: Optional[str]
    files: Tuple[str, ...]
    """Glob patterns for the native libraries, relative to site-packages. The library with the GPU kernels comes first.
    """
    opened: Callable[[str, List[Library], Optional[str]], Opened] = lambda site, files, cudnn_major: Opened([])
    """A function that lists the libraries opened at run time.

    It takes the site-packages directory, the libraries that match `files`, and the expected major version of cuDNN.
    """
    finds_wheels: bool = False
    """Whether the framework preloads libraries from `nvidia-*` wheels, where the dynamic loader does not look."""


def site_of(package: str) -> Optional[str]:
    """Return the directory that contains an installed package, usually site-packages."""
    spec = importlib.util.find_spec(package)
    return os.path.dirname(os.path.dirname(spec.origin)) if spec and spec.origin else None


def matching(directory: str, *patterns: str) -> List[str]:
    return [path for pattern in patterns for path in sorted(glob.glob(os.path.join(glob.escape(directory), pattern)))]


def in_wheels(pattern: str) -> List[str]:
    """Return the paths that match a glob pattern inside `nvidia/`, where NVIDIA's wheels are installed."""
    return [path for directory in sys.path for path in matching(directory, "nvidia/" + pattern)]


def cudnn_version(number: int) -> str:
    """Convert cuDNN's integer version to a string: 8100 is 8.1.0, and 90100 is 9.1.0."""
    major, rest = divmod(number, 10000 if number >= 90000 else 1000)
    return f"{major}.{rest // 100}.{rest % 100}"
