"""The YAML loader, and a reader for the data files that ship with envbuild."""

from pathlib import Path
from typing import Any

import yaml

YAML_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
"""Reads every scalar as a string, so that version 2.10 is not the number 2.1. The C version is much faster."""


def load_table(path: Path) -> Any:
    """Read one of envbuild's own YAML files as lists, dictionaries and strings."""
    return yaml.load(path.read_bytes(), Loader=YAML_LOADER)
