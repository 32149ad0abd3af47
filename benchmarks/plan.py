"""Times `ci plan` for 100 images and for 1,000, each with its own lock on disk.

python benchmarks/plan.py [--registry REPO]     the locks are read only when there is a registry to ask
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from envbuild.ci.entries import plan_list
from envbuild.model import lockfile
from envbuild.model.lockfile import spec_digest
from envbuild.services import Services

SPECS = [f"tf==2.{minor}" for minor in range(8, 13)] + [f"torch==2.{minor}" for minor in range(1, 6)]
REAL_LOCK = next((Path(__file__).parents[1] / "images").glob("tf*-cuda*/envbuild.lock"))


def seconds_for(count: int, options: list[str]) -> float:
    days = [str(date(2025, 1, 1) + timedelta(days=day)) for day in range(count // 20)]
    block = {"spec": SPECS, "gpu": "true", "python": ["3.9", "3.10"], "as-of": days}
    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "images.yaml")).write_text(json.dumps({"images": [block]}))
        lock = lockfile.read(REAL_LOCK)
        for entry in plan_list(path, Services()).entries:
            own = replace(lock, environment=entry.environment, spec_digest=spec_digest(entry.plan.lock_spec))
            lockfile.write(own, entry.directory / "envbuild.lock")
        command = [Path(sys.executable).with_name("envbuild"), "ci", "plan", "--images", path, "--json", *options]
        times = []
        for _ in range(3):
            start = time.monotonic()
            planned = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
            times.append(time.monotonic() - start)
    assert sum(len(job["images"]) for job in planned["jobs"]) == count
    return statistics.median(times)


if __name__ == "__main__":
    few, many = (seconds_for(count, sys.argv[1:]) for count in (100, 1000))
    print(f"100 images: {few:.2f} s. 1,000 images: {many:.2f} s, or {many / few:.1f} times as long.")
