"""Build and verify images for real, and record the results in support.json and support.md under docs/reference.

python benchmarks/support.py                    every row: about two hours, and up to 25 GB of disk at a time
python benchmarks/support.py "tf==2.4 --gpu"    these rows only
python benchmarks/support.py --table            only write the table again
python benchmarks/support.py --report FILE      add the rows of a report from `pytest --gpu`
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from filelock import FileLock

DOCS = Path(__file__).parents[1] / "docs/reference"
MARK = "<!-- The rest is written by benchmarks/support.py. -->\n"
GPU_TESTS = "[`pytest --gpu`](../guides/gpu-test.md)"
GPU_COLUMNS = ("Card", "Driver", "Environment", "Engine", "Level", "Tests", "envbuild", "Date")
# Rows that share a CUDA version are adjacent, so that layers are reused. benchmarks/frameworks.py also uses them.
SECONDARY_ROWS = [
    *("cupy", "onnxruntime --gpu", "cuda", "chainer==6 --gpu", "mxnet==1.5 --gpu", "cupy==7"),
    "paddle==2.0 --gpu --base debian:11",
    *("chainer --gpu", "mxnet --gpu", "cuda==11.8", "paddle==2.5 --gpu", "paddle --gpu", "onnxruntime==1.11 --gpu"),
    *("torch==2.3 cupy", "torch==2.4 onnxruntime-gpu"),
    *("onnxruntime==1.4", "onnxruntime", "mxnet==1.5", "mxnet", "paddle==2.6", "paddle", "chainer==6", "chainer"),
]
ROWS = [
    *(f"tf=={version} --gpu" for version in ("1.15", "2.2", "2.4", "2.5", "2.9", "2.11", "2.12", "2.15", "2.16")),
    "tf --gpu",
    "torch==1.12 --gpu",
    "torch==2.4 --gpu",
    "torch --gpu",
    "jax --gpu",
    "keras torch --gpu",
    "theano==1.0.5 --gpu",
    'keras==1.1.0 theano==0.8.2 --card "GTX 1060"',
    "torch==1.13 --gpu --devel",
    "tf==2.11 torch==1.13 --gpu",
    *(f"tf=={version}" for version in ("2.6", "2.7", "2.8", "2.9.0", "2.10")),
    "tf==1.10 keras",
    "tf==1.2 keras",
    "keras==1.1.0 theano==0.8.2",
    "keras==1.0.5 theano==0.8.2",
    *SECONDARY_ROWS,
]


def make(options: str, *, keep: bool) -> dict[str, Any]:
    card = ["--card", "any"] if re.search("gpu|cupy|cuda", options) else []
    command = [str(Path(sys.executable).with_name("envbuild")), "make", *shlex.split(options), *card, "--json"]
    made = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    if "error" in made:
        return {"level": made["error"]["code"], "date": str(date.today())}
    if not keep and made["level"] != "failed":
        subprocess.run(["docker", "image", "rm", made["image"]], stdout=subprocess.DEVNULL)
    for check in made["checks"]:
        if check["status"] == "failed":
            print(f"{options}: {check['name']}: {check['detail']}", file=sys.stderr)
    checks = Counter(check["status"] for check in made["checks"])
    return {key: made[key] for key in ("name", "level", "card", "size")} | {"checks": checks, "date": str(date.today())}


def table(results: dict[str, dict[str, Any]]) -> str:
    lines = ["| Request | Environment | Level | Checks | Size | Date |", "|---|---|---|---|---|---|"]
    for options in dict.fromkeys([*ROWS, *results]):
        result = results.get(options, {"level": "not built"})
        checks = ", ".join(f"{count} {status}" for status, count in result.get("checks", {}).items())
        size = f"{result['size'] / 1e9:.1f} GB" if "size" in result else ""
        level = result["level"] + (f" ({result['card']})" if result.get("card") else "")
        lines.append(
            f"| `{options}` | {result.get('name', '')} | {level} | {checks} | {size} | {result.get('date', '')} |"
        )
    return "\n".join(lines) + "\n"


def gpu_rows(path: Path) -> list[dict[str, str]]:
    """Return a row for each environment in a report from `pytest --gpu`."""
    try:
        report = json.loads(path.read_bytes())
        if report["format"] != 1:
            sys.exit(f"{path} has a format that this checkout does not know.")
        rows = [_gpu_row(report, found) for found in report["environments"] if report["machine"]["cards"]]
    except (OSError, ValueError, LookupError, TypeError) as error:
        sys.exit(f"{path} cannot be read as a report of `pytest --gpu`: {error!r}")
    if not rows:
        sys.exit(f"{path} gives no row, since nothing ran on a GPU.")
    return rows


def _gpu_row(report: dict[str, Any], found: dict[str, Any]) -> dict[str, str]:
    machine = report["machine"]
    own = Counter(
        test["status"] for test in report["tests"] if re.search(rf"\[{re.escape(found['id'])}\b", test["name"])
    )
    cells = (
        found["card"] or machine["cards"][0]["name"],
        machine["driver"],
        found["name"],
        machine["engine"] if found["kind"] == "image" else "none",
        found["level"],
        ", ".join(f"{own[status]} {status}" for status in ("passed", "failed", "skipped") if own[status]),
        report["envbuild"],
        report["date"],
    )
    # The report is untrusted, and these cells become Markdown.
    return {name: re.sub(r"[^\w .,+()-]", "", str(cell))[:100] for name, cell in zip(GPU_COLUMNS, cells, strict=True)}


def gpu_table(rows: list[dict[str, str]]) -> str:
    if not rows:
        return f"**Nothing has run on a GPU yet.** A report from {GPU_TESTS} will add the first row.\n"
    lines = [GPU_COLUMNS, ["---"] * len(GPU_COLUMNS), *(row.values() for row in rows)]
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return f"These rows come from {GPU_TESTS}. A row with no engine is an existing Python environment.\n\n{table}"


def record(new: dict[str, dict[str, Any]], on_gpu: Sequence[dict[str, str]] = (), docs: Path = DOCS) -> None:
    data, gpu_data, page = docs / "support.json", docs / "support-gpu.json", docs / "support.md"
    with FileLock(Path(tempfile.gettempdir(), "envbuild-support.lock")):
        results = json.loads(data.read_text()) | new
        rows = ",\n".join(f"  {json.dumps(options)}: {json.dumps(results[options])}" for options in sorted(results))
        data.write_text(f"{{\n{rows}\n}}\n")
        # A later report of the same GPU, driver, environment and engine replaces the earlier.
        latest = {tuple(row.values())[:4]: row for row in [*json.loads(gpu_data.read_text()), *on_gpu]}
        cards = [latest[key] for key in sorted(latest)]
        gpu_data.write_text(json.dumps(cards, indent=2) + "\n")
        head = page.read_text().partition(MARK)[0]
        page.write_text(f"{head}{MARK}\n{table(results)}\n## On a real GPU\n\n{gpu_table(cards)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("requests", nargs="*", default=ROWS)
    parser.add_argument("--table", action="store_true")
    parser.add_argument("--keep", action="store_true", help="leave the images in the engine")
    parser.add_argument("--report", type=Path, metavar="FILE")
    arguments = parser.parse_args()
    record({}, gpu_rows(arguments.report) if arguments.report else ())
    for options in () if arguments.table or arguments.report else arguments.requests:
        record({options: (result := make(options, keep=arguments.keep))})
        print(f"{options}: {result['level']}", flush=True)


if __name__ == "__main__":
    main()
