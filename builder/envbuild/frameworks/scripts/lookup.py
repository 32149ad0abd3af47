"""How general scripts reach a framework's own."""

import importlib
from typing import Any


def script_of(framework: str, name: str) -> Any:
    """The module `scripts/NAME.py` of a framework's directory."""
    return importlib.import_module(f"..{framework}.scripts.{name}", __package__)
