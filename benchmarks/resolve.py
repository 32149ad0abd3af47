"""Times `envbuild resolve`, and fails if it takes over 2.5 times as long as `python -c "import typer, yaml"`.

python benchmarks/resolve.py [RUNS]

Commands take turns, so that a busy machine slows all alike, and the fastest run of each counts. Byte code is kept
between runs, as it is after `pip install`.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LIMIT = 2.5
REQUESTS = (
    "tf==2.9 --gpu",
    "torch==2.4",
    "torch --card 'GTX 1080 Ti'",
    "tf torch --card g5.xlarge",
    "tensorflow-gpu==1.2 keras --card 'GT 710' --driver 384.98",
    "keras==1.1.0 theano==0.8.2 --card 'GTX 1060'",
    "tf==1.14 --card rtx3080",
    "tf==2.15 torch==2.1 --gpu",
    "keras --card rtx5090",
)


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode not in (0, 3):  # a resolution error is a valid result too
        sys.exit(result.stderr)
    return time.perf_counter() - start


def main() -> int:
    runs = int(sys.argv[1]) if sys.argv[1:] else 15
    envbuild = str(Path(sys.executable).with_name("envbuild"))
    commands = {"import typer, yaml": [sys.executable, "-c", "import typer, yaml"]}
    commands |= {options: [envbuild, "resolve", *shlex.split(options)] for options in REQUESTS}
    with tempfile.TemporaryDirectory() as byte_code:
        os.environ.update(PYTHONPYCACHEPREFIX=byte_code, PYTHONDONTWRITEBYTECODE="")
        rounds = [[seconds(command) for command in commands.values()] for _ in range(runs)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    for name, time_taken in zip(commands, best, strict=True):
        sys.stdout.write(f"{time_taken * 1000:5.0f} ms  {time_taken / best[0]:.2f}x  {name}\n")
    return 0 if max(best) <= LIMIT * best[0] else 1


if __name__ == "__main__":
    sys.exit(main())
