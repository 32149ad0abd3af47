"""Detects Chainer's back end, which is CuPy whenever CuPy is installed."""

import importlib.util
from typing import Optional


def configured() -> Optional[str]:
    return "cupy" if importlib.util.find_spec("cupy") else None
