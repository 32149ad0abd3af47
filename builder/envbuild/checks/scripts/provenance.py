"""Checks that a module's Python files are exactly those that a package installed, without importing the module."""

import base64
import hashlib
import importlib.util
import os
from typing import Dict, List

from .distributions import Distribution, installed


def main(module: str, distributions: List[str]) -> Dict[str, bool]:
    spec = importlib.util.find_spec(module)
    origin = os.path.realpath(spec.origin) if spec and spec.origin else ""
    candidates = [installed()[name] for name in distributions if name in installed()]
    return {"is_intact": any(_provides(distribution, origin) for distribution in candidates)}


def _provides(distribution: Distribution, origin: str) -> bool:
    hashes = {
        os.path.realpath(os.path.join(distribution.site, path)): digest
        for path, digest in distribution.hashes().items()
        if path.endswith(".py") and not path.startswith("..")
    }
    return origin in hashes and all(_digest(path) == digest for path, digest in hashes.items())


def _digest(path: str) -> str:
    """Return a file's hash in the format of a wheel's RECORD file."""
    try:
        with open(path, "rb") as file:
            return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(file.read()).digest()).decode().rstrip("=")
    except OSError:
        return "absent"
