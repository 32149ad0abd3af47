"""Times training steps on whichever device the framework selects."""

import statistics
import time
from typing import Any, Dict, Iterator, List, Optional

import numpy

from ...checks.scripts.stub import load_stub
from ...frameworks.scripts.lookup import script_of
from ...frameworks.scripts.networks import NETWORKS, initial_weights

WARM_UP_STEPS = 2
MIN_STEPS = 3


def main(framework: str, seconds: float, stub: Optional[List[str]]) -> Iterator[Dict[str, Any]]:
    if stub is not None:
        load_stub(stub)
    runner = script_of(framework, "timing")
    # A driver that must compile PTX does much of it here.
    start = time.perf_counter()
    gpu = runner.open_device()
    yield {"card": gpu, "opening": time.perf_counter() - start}

    timings: List[Dict[str, Any]] = []
    for network in NETWORKS:
        random = numpy.random.RandomState(0)
        classes = network.widths[-1]
        inputs = random.random_sample((network.rows, *network.input)).astype("float32")
        labels = numpy.eye(classes, dtype="float32")[random.randint(classes, size=network.rows)]
        start = time.perf_counter()
        step = runner.build(network, *initial_weights(network, random))
        for batch in network.batches:
            durations: List[float] = []
            while len(durations) < WARM_UP_STEPS + MIN_STEPS or sum(durations[WARM_UP_STEPS:]) < seconds:
                first = len(durations) % (network.rows // batch) * batch
                loss = step(inputs[first : first + batch], labels[first : first + batch])
                now = time.perf_counter()
                durations.append(now - start)
                start = now
            if not numpy.isfinite(loss):
                raise ArithmeticError(f"the {network.name} model's loss became {loss} at batch size {batch}")
            median = statistics.median(durations[WARM_UP_STEPS:])
            warm_up = max(0.0, sum(durations[:WARM_UP_STEPS]) - WARM_UP_STEPS * median)
            timings.append({"model": network.name, "batch": batch, "step": median, "warm_up": warm_up})
            yield {"timings": timings}
            start = time.perf_counter()
