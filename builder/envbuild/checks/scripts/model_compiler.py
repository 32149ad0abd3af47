"""Tests a framework's model compiler, by calling `run(gpu, capability)` in the framework's `compiler.py`."""

from typing import Any, Dict, Optional

from ...frameworks.scripts.lookup import script_of


def main(framework: str, gpu: bool, capability: Optional[str]) -> Dict[str, Any]:
    facts: Dict[str, Any] = script_of(framework, "compiler").run(gpu, capability)
    return facts
