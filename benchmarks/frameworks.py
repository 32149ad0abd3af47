"""Builds and times an old and the newest release of each secondary framework, and checks that damage is detected.

python benchmarks/frameworks.py [--only PATTERN]

Each result goes into the support table. It takes about 40 minutes, and 25 GB of disk at a time. One row
needs the image debian:11 in the engine.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support import SECONDARY_ROWS, make, record

ENVBUILD = str(Path(sys.executable).with_name("envbuild"))
CACHE_SIZE = "10GB"
DAMAGED = f"envbuild-damaged:{os.getpid()}"
SITE, CUDA = "/opt/*/lib/python3.*/site-packages", "/usr/local/cuda/lib64"
# For each request: a command that damages the image without breaking the import, and the check that must then fail.
DAMAGE = {
    "cupy": (f"rm -r {SITE}/nvidia/cuda_runtime/include", "cupy.kernel"),
    "onnxruntime --gpu": (f"rm {SITE}/onnxruntime/capi/libonnxruntime_providers_shared.so", "onnxruntime.provider"),
    "torch==2.4 onnxruntime-gpu": (f"rm {CUDA}/libcurand.so.10", "onnxruntime.libraries"),
    "mxnet --gpu": (f"rm {CUDA}/libcudnn_cnn_train.so*", "mxnet.libraries"),
    "paddle --gpu": (f"rm {CUDA}/libcudnn.so", "paddle.libraries"),
    "chainer --gpu": (f"rm {SITE}/cupy/core/include/cupy/carray.cuh", "cupy.kernel"),
    "cuda": (f"truncate --size 100000 {CUDA}/libcusolver.so.12", "cuda.libraries"),
}


def envbuild(*arguments: str) -> dict[str, Any]:
    return dict(json.loads(subprocess.run([ENVBUILD, *arguments, "--json"], capture_output=True, check=False).stdout))


def failures_after(image: str, command: str) -> list[str]:
    container = subprocess.check_output(["docker", "create", image, "sh", "-ec", command], text=True).strip()
    try:
        subprocess.run(["docker", "start", "--attach", container], check=True)
        subprocess.run(["docker", "commit", container, DAMAGED], capture_output=True, check=True)
        return [check["name"] for check in envbuild("verify", DAMAGED)["checks"] if check["status"] == "failed"]
    finally:
        subprocess.run(["docker", "rm", container], capture_output=True, check=False)
        subprocess.run(["docker", "rmi", DAMAGED], capture_output=True, check=False)


def problems_of(options: str) -> Iterator[str]:
    result = make(options, keep=True)
    record({options: result})
    if result["level"] not in ("cpu", "gpu-ready", "gpu"):
        yield f"its level is {result['level']}"
        return
    image = f"envbuild:{result['name']}"
    if not options.startswith("cuda"):
        timed = envbuild("bench", image, "--seconds", "0.01")
        if error := timed.get("error") or timed["cpu"]["error"]:
            yield f"bench fails: {error}"
    if options in DAMAGE:
        command, check = DAMAGE[options]
        if check not in (failed := failures_after(image, command)):
            yield f"after `{command}`, {check} passes, and these fail: {failed}"
    subprocess.run(["docker", "rmi", image], capture_output=True, check=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", metavar="PATTERN")
    pattern, status = parser.parse_args().only, 0
    for options in (row for row in SECONDARY_ROWS if re.search(pattern, row)):
        problems = list(problems_of(options))
        good = "good, and its damage is caught" if options in DAMAGE else "good"
        print(f"{options}: {'; '.join(problems) or good}", flush=True)
        status |= bool(problems)
        envbuild("prune", "--only", "store", "--max-size", CACHE_SIZE, "--yes")
    return status


if __name__ == "__main__":
    sys.exit(main())
