"""Has a framework go as far towards a GPU as it can with none. Its `probe(capability)` says what it did."""

from typing import Dict, List, Optional

from ...frameworks.scripts.lookup import script_of
from .stub import load_stub


def main(framework: str, capability: str, stub: Optional[List[str]]) -> Dict[str, str]:
    if stub is not None:
        load_stub(stub)
    return {"detail": script_of(framework, "probe").probe(capability)}
