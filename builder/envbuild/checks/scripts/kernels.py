"""Makes a framework that calls nvcc at run time compile a convolution, using the framework's `kernels.py`."""

from typing import Any, Dict

from ...frameworks.scripts.lookup import script_of


def main(framework: str, capability: str) -> Dict[str, Any]:
    facts: Dict[str, Any] = script_of(framework, "kernels").compile_convolution(capability)
    return facts
