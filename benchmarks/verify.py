"""Measures how long verification takes. Needs Linux and the docker command.

python benchmarks/verify.py envbuild:tf2.9.3-cuda11.2-py3.10
    Compares all checks with importing TensorFlow and training once in the same image. Fails above 3 times as long.
python benchmarks/verify.py --packages IMAGE
    Compares the checks of added packages and of torch.compile with importing the same packages once in one process.
    Fails above twice as long, plus ten seconds.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from envbuild.checks import model_compiler
from envbuild.checks.inventory import Inventory, take_inventory
from envbuild.checks.packages import check_packages
from envbuild.checks.packages.imports import attempt_all
from envbuild.checks.packages.selection import select
from envbuild.checks.target import Target, open_image
from envbuild.model.expectations import AS_LOCKED
from envbuild.runtime.engine.client import connect
from envbuild.util.reporter import SILENT

LIMIT = 3.0
RUNS = 5
TRAIN_ONCE = """
import numpy, tensorflow as tf
layers = tf.keras.layers
model = tf.keras.Sequential([layers.Conv2D(8, 3), layers.Flatten(), layers.Dense(4)])
model.compile("sgd", "mse")
model.fit(numpy.ones((32, 12, 12, 3)), numpy.ones((32, 4)), verbose=0)
"""
IMPORT_ONCE = "import importlib, os\nfor name in {modules!r}: importlib.import_module(name)\nos._exit(0)"


def measure(command: list[str]) -> tuple[float, float]:
    """Return a command's duration in seconds, and its peak memory on the host in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command[:3])} ...")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def whole(image: str) -> int:
    baseline = ["docker", "run", "--rm", "--network", "none", image, "python", "-c", TRAIN_ONCE]
    verify = [str(Path(sys.executable).with_name("envbuild")), "verify", image]
    # In turns, so that other load on the machine falls on both. The first pair only fills the page cache.
    pairs = [(measure(baseline), measure(verify)) for _ in range(RUNS + 1)][1:]
    plain, ours = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
    print(f"import and train once: {plain:.1f} s (median of {RUNS})")
    print(f"envbuild verify:       {ours:.1f} s, {ours / plain:.2f} times as long (limit {LIMIT:g})")
    print(f"envbuild's own memory: {max(pair[1][1] for pair in pairs):.0f} MB")
    return int(ours > LIMIT * plain)


def seconds_of_checks(target: Target, inventory: Inventory) -> tuple[float, float]:
    """Return how long the checks of the added packages take, and how long those of the compilers take."""
    start = time.perf_counter()
    check_packages(target, inventory, AS_LOCKED, stub=None, reporter=SILENT)
    middle = time.perf_counter()
    for framework in inventory.frameworks:
        model_compiler.check_without_gpu(
            target, inventory, framework, () if inventory.locked_gpu_support else None, in_image=True
        )
    return middle - start, time.perf_counter() - middle


def seconds_of_import(target: Target, modules: list[str]) -> float:
    start = time.perf_counter()
    result = target.host.run("python -", stdin=IMPORT_ONCE.format(modules=modules).encode(), deadline=900)
    if result.rc:
        sys.exit(f"The packages cannot be imported in one process: {result.stderr[-500:]}")
    return time.perf_counter() - start


def packages(image: str) -> int:
    with connect() as engine, open_image(engine, image) as target:
        inventory = take_inventory(target, with_lock=True)
        imported = attempt_all(target, select(target, inventory, None)).imported  # also fills the page cache
        if not imported:
            sys.exit(f"{image} has no added package. Make one with --with.")
        modules = [module for found in imported.values() for module in found]
        rows = [(seconds_of_import(target, modules), *seconds_of_checks(target, inventory)) for _ in range(RUNS)]
    plain, checks, compilers = map(statistics.median, zip(*rows, strict=True))
    limit = 2 * plain + 10
    print(f"import {len(imported)} packages once: {plain:.1f} s (median of {RUNS})")
    print(f"check them: {checks:.1f} s; and the compiler: {compilers:.1f} s (limit for both {limit:.1f} s)")
    return int(checks + compilers > limit)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--packages", name]:
            sys.exit(packages(name))
        case [name] if not name.startswith("-"):
            sys.exit(whole(name))
    sys.exit(__doc__)
