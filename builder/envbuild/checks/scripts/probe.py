"""Runs as much of a framework's GPU code path as is possible without a GPU, using the framework's `probe.py`."""

from typing import Dict, List, Optional

from ...frameworks.scripts.lookup import script_of
from .stub import load_stub


def main(framework: str, capability: str, stub: Optional[List[str]]) -> Dict[str, str]:
    if stub is not None:
        load_stub(stub)
    return {"detail": script_of(framework, "probe").probe(capability)}
