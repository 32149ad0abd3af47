"""Runs `init` and `lock` on each checkout in a directory, and compares the results with repositories.yaml.

python benchmarks/repositories.py DIRECTORY [--list FILE] [--only PATTERN]

DIRECTORY has a checkout of each repository, under its name without the owner. Each gets `init --gpu --card any` and
`lock`, and the two files are then removed. A plan is right if it has the framework in a release that the list allows,
and the lock has a package for each module that the list names. If a source is unreachable, only the plan counts.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import yaml
from packaging.requirements import Requirement

from envbuild.matrix import load

ENVBUILD = str(Path(sys.executable).with_name("envbuild"))
DEADLINE = 900
PROVIDERS = load().packages.providers


def envbuild(directory: Path, *arguments: str) -> dict[str, Any]:
    try:
        result = subprocess.run(
            [ENVBUILD, *arguments, "--json"],
            cwd=directory,
            capture_output=True,
            text=True,
            timeout=DEADLINE,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return {"error": {"code": "timeout", "message": f"over {DEADLINE} s"}}
    return json.loads(result.stdout) if result.stdout else {"error": {"code": "crash", "message": result.stderr[-300:]}}


def letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def is_provided(module: str, packages: list[str]) -> bool:
    provider = Requirement(PROVIDERS.get(module, module)).name.removesuffix("-headless")
    return any(letters(name) in letters(package) for package in packages for name in (module, provider))


def judge(directory: Path, expected: dict[str, str]) -> tuple[str, str]:
    """Return the verdict and its detail."""
    plan = envbuild(directory, "init", "--gpu", "--card", "any")
    if "error" in plan:
        return "refused", plan["error"]["message"]
    output = " ".join([*plan["warnings"], *plan["questions"]])
    wanted = Requirement(expected["framework"])
    if not any(found["name"] == wanted.name and found["version"] in wanted.specifier for found in plan["frameworks"]):
        return "wrong, warned" if wanted.name in output.lower() else "wrong, silent", plan["name"]

    if error := envbuild(directory, "lock").get("error"):
        return "right plan, no source" if error["code"] == "network" else "no lock", error["message"]
    layers = json.loads((directory / "envbuild.lock").read_bytes())["layers"]
    packages = [file["name"] for layer in ("python", "framework", "packages") for file in layers.get(layer, ())]
    if lacking := [module for module in expected["needs"].split() if not is_provided(module, packages)]:
        verdict = "wrong, warned" if all(module in output for module in lacking) else "wrong, silent"
        return verdict, f"{plan['name']} lacks {', '.join(lacking)}"
    return "right", plan["name"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--list", type=Path, default=Path(__file__).with_suffix(".yaml"))
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()

    verdicts: Counter[str] = Counter()
    for repository, expected in yaml.safe_load(arguments.list.read_bytes()).items():
        if not re.search(arguments.only, repository):
            continue
        directory, start = arguments.directory / repository.partition("/")[2], time.monotonic()
        written = [directory / "envbuild.yaml", directory / "envbuild.lock"]
        if any(path.exists() for path in written):
            sys.exit(f"{directory} has a project file or a lock of its own. Move them away.")
        try:
            verdict, detail = judge(directory, expected)
        finally:
            for path in written:
                path.unlink(missing_ok=True)
        verdicts[verdict] += 1
        seconds = time.monotonic() - start
        print(f"{verdict:21} {seconds:4.0f} s  {repository}  {' '.join(detail.split())[:200]}", flush=True)
    print(", ".join(f"{verdict}: {count}" for verdict, count in verdicts.most_common()))
    return 1 if verdicts["wrong, silent"] else 0


if __name__ == "__main__":
    sys.exit(main())
