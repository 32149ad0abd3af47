"""Imports a framework and trains the test network with it, and then with each front end that runs on the framework.

Each framework's `train.py` defines `describe()`, which returns facts about the build, and `train(gpu, record)`, which
returns the device that was really used. A framework that cannot train has a `compute.py` instead, in which
`compute(gpu)` returns the device, the results and the expected results.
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
        description = script.describe()
        yield {name: description}
        result = _timed(script, gpu) if trains else dict(zip(("device", "results", "expected"), script.compute(gpu)))
        yield {name: dict(description, **result)}


def _timed(trainer: Any, gpu: bool) -> Dict[str, Any]:
    losses, times = [], [time.perf_counter()]

    def record(loss: Any) -> None:
        losses.append(float(loss))
        times.append(time.perf_counter())

    device = trainer.train(gpu, record)
    return {"device": str(device), "losses": losses, "seconds": [b - a for a, b in zip(times, times[1:])]}
