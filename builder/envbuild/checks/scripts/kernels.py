"""Has a framework that runs nvcc compile a convolution. Its `kernels.py` has `compile_convolution(capability)`."""

from typing import Any, Dict

from ...frameworks.scripts.lookup import script_of


def main(framework: str, capability: str) -> Dict[str, Any]:
    facts: Dict[str, Any] = script_of(framework, "kernels").compile_convolution(capability)
    return facts
