"""Measures the time and peak memory of `envbuild explain` on large logs, and fails if either exceeds its limit.

python benchmarks/explain.py     (Linux)
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

SIZES_MB = (10, 100)
MEMORY_LIMIT_MB = 200
SLACK = 1.5
"""The factor by which the larger log's time may exceed linear growth."""
FAULT = "\nRuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB\n"


def training(draw: random.Random) -> str:
    return (
        f"2024-05-01 10:{draw.randrange(60):02}:{draw.randrange(60):02}.{draw.randrange(10**6):06}: I "
        f"tensorflow/core/trainer.cc:88] \x1b[32mstep {draw.randrange(10**6)}\x1b[0m on GPU:0, loss {draw.random()}\n"
    )


def one_line(draw: random.Random) -> str:
    return f"\b\b\b{draw.randrange(1000)}/1000 [====>....] - loss: {draw.random():.4f} "


def near_misses(draw: random.Random) -> str:
    """Return fragments of known messages that never form a complete match."""
    return draw.choice(
        (
            "torch tensorflow jax -> python- requires ",
            "Loaded runtime CuDNN library " + "x" * 210 + " but source was compiled with ",
            "libcublas libcudart : cannot open shared ",
        )
    )


def measure(piece: Callable[[random.Random], str], megabytes: int, encoding: str) -> tuple[float, float]:
    draw = random.Random(0)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "big.log")
        with path.open("w", encoding=encoding) as file:
            while file.tell() < megabytes * 10**6:
                file.write("".join(piece(draw) for _ in range(1000)))
            file.write(FAULT)
        command = [Path(sys.executable).with_name("envbuild"), "explain", path, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            answer = json.loads(process.stdout.read())
            usage = os.wait4(process.pid, 0)[2]
        assert answer["causes"][0]["id"] == "gpu-out-of-memory", answer
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> int:
    broken = False
    for piece, encoding in ((training, "utf-8"), (training, "utf-16"), (one_line, "utf-8"), (near_misses, "utf-8")):
        (small, _), (large, memory) = (measure(piece, size, encoding) for size in SIZES_MB)
        sys.stdout.write(
            f"{piece.__name__:<12}{encoding:<7} {SIZES_MB[0]} MB: {small:4.1f} CPU s   "
            f"{SIZES_MB[1]} MB: {large:5.1f} CPU s, {memory:.0f} MB at most\n"
        )
        broken |= memory > MEMORY_LIMIT_MB or large > SLACK * small * SIZES_MB[1] / SIZES_MB[0]
    return broken


if __name__ == "__main__":
    sys.exit(main())
