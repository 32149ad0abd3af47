"""Times `make --push` after an edit to a project whose code is in its image. Checks and transfer are timed apart.

python benchmarks/edit_and_push.py --registry REPO [--files N] [--own] [SPEC]

The first build is not timed. The images that contain the project are removed locally, but not from the registry.
"""

import argparse
import json
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EDITS = 5
# The normal command line, with a timer around verification.
TIMED = """
import sys, time
from envbuild.cli.entry import main
from envbuild.pipeline import make
def timed(*arguments, verify=make.run_checks):
    start = time.monotonic()
    report = verify(*arguments)
    print(f"Checks took {time.monotonic() - start:.3f} s", file=sys.stderr)
    return report
make.run_checks = timed
main()
"""


def write_project(directory: Path, spec: str, files: int, *, own: bool) -> None:
    keys = {"frameworks": [spec], "copy": ["."], "command": ["python", "-m", "app.train"]}
    (directory / "envbuild.yaml").write_text(json.dumps(keys | ({"with": ["./"]} if own else {})))
    (directory / "setup.py").write_text(
        "import setuptools\nsetuptools.setup(name='app', version='1', packages=['app'])"
    )
    (directory / "app").mkdir()
    for name in ["__init__", "train", *(f"module{number}" for number in range(files))]:
        (directory / f"app/{name}.py").write_text("".join(f"{name}_{line} = {line}\n" for line in range(300)))
    identity = ["-c", "user.name=a", "-c", "user.email=a@a.example", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "first"]):
        subprocess.run(["git", *identity, *arguments], cwd=directory, check=True, capture_output=True)


def push(directory: Path, registry: str) -> tuple[dict[str, str], dict[str, float]]:
    """Return the command's JSON, and its times."""
    start, cpu = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-c", TIMED, "make", "--push", "--registry", registry, "--json"]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    whole = time.monotonic() - start
    if result.returncode:
        sys.exit(result.stderr + result.stdout)

    def took(step: str) -> float:
        return sum(map(float, re.findall(rf"^{step}.* took ([\d.]+) s$", result.stderr, re.MULTILINE)))

    return json.loads(result.stdout), {
        "the whole command": whole,
        "the checks": took("Checks"),
        "the transfer": took("Push to"),
        "the rest, with an aim of 5 s": whole - took("Checks") - took("Push to"),
        "envbuild's own CPU time, checks included": sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("spec", nargs="?", default="jax==0.4.30")
    parser.add_argument("--registry", required=True)
    parser.add_argument("--files", type=int, default=500, help="modules of 300 lines")
    parser.add_argument("--own", action="store_true", help="install the project as a package too")
    options = parser.parse_args()
    runs = []
    with tempfile.TemporaryDirectory(prefix="envbuild-") as directory:
        write_project(Path(directory), options.spec, options.files, own=options.own)
        try:
            for edit in range(1 + EDITS):
                Path(directory, "app/train.py").write_text(f"print({edit}, {time.time()})\n")
                runs.append(push(Path(directory), options.registry))
        finally:
            for made, _ in runs:
                subprocess.run(["docker", "image", "rm", made["image"]], stdout=subprocess.DEVNULL, check=False)
    print(f"{runs[0][0]['name']}, {options.files} modules; the median of {EDITS} edits:")
    for name in runs[0][1]:
        print(f"{statistics.median(times[name] for _, times in runs[1:]):6.2f} s  {name}")


if __name__ == "__main__":
    main()
