"""Times project detection on copies of Python's standard library, and fails above 3 s for each 1,000 files.

python benchmarks/detect.py
"""

import os
import shutil
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from envbuild.model.options import Options
from envbuild.pipeline.detect import detect
from envbuild.services import Services

LIMIT = 3.0
TYPICAL_SIZES = range(2_000, 30_000)


def seconds(count: int) -> tuple[float, int]:
    """Return the seconds that detection takes for `count` files, and their total number of lines."""
    library = [
        path for path in sorted(Path(os.__file__).parent.glob("[a-r]*/*.py")) if path.stat().st_size in TYPICAL_SIZES
    ]
    with tempfile.TemporaryDirectory() as directory, Services(offline=True) as services:
        Path(directory, "train.py").write_text("import torch")
        lines = 0
        for number, source in enumerate(islice(cycle(library), count)):
            (path := Path(directory, f"part{number // 50}", f"module{number}.py")).parent.mkdir(exist_ok=True)
            shutil.copy(source, path)
            with path.open("a") as file:
                file.write("\nimport numpy as np\nnp.zeros(1)\n")
            lines += path.read_bytes().count(b"\n")
        start = time.perf_counter()
        detect(Options(directory=Path(directory)), services)
        taken = time.perf_counter() - start
    return taken, lines


def main() -> int:
    rates = []
    for count in (1000, 5000):
        taken, lines = seconds(count)
        rates.append(1000 * taken / count)
        print(f"{count} files of {lines} lines: {taken:.1f} s")
    return 0 if max(rates) <= LIMIT else 1


if __name__ == "__main__":
    sys.exit(main())
