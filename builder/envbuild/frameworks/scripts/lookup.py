"""Lets the general scripts import a script that belongs to a particular framework."""

import importlib
from typing import Any


def script_of(framework: str, name: str) -> Any:
    """Import and return the module `scripts/NAME.py` from a framework's directory."""
    return importlib.import_module(f"..{framework}.scripts.{name}", __package__)
