"""Imports a framework once and trains with it, then with any front end on top of it.

Each framework's `train.py` has `describe() -> facts` and `train(gpu, record) -> the device that it really ran on`.
One that does not train has `compute.py`, with `describe()` and `compute(gpu) -> that device, results, right results`.
"""

import time
from typing import Any, Dict, Iterator, List, Optional

from ...frameworks.scripts.lookup import script_of
from .stub import load_stub


def main(frameworks: List[str], gpu: bool, stub: Optional[List[str]], trains: bool = True) -> Iterator[Dict[str, Any]]:
    if stub is not None:
        load_stub(stub)
    for name in frameworks:
        script = script_of(name, "train" if trains else "compute")
        about = script.describe()
        yield {name: about}
        result = _timed(script, gpu) if trains else dict(zip(("device", "results", "expected"), script.compute(gpu)))
        yield {name: dict(about, **result)}


def _timed(trainer: Any, gpu: bool) -> Dict[str, Any]:
    losses, moments = [], [time.perf_counter()]

    def record(loss: Any) -> None:
        losses.append(float(loss))
        moments.append(time.perf_counter())

    device = trainer.train(gpu, record)
    return {"device": str(device), "losses": losses, "seconds": [b - a for a, b in zip(moments, moments[1:])]}
