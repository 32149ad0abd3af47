"""Makes an image for each request in packages.yaml, and uses the request's package in that image.

python benchmarks/packages.py [--only PATTERN] [--results FILE]

A request works if `make` passes and the line of Python then runs; or if it is rejected before the build, and the
first alternative in the error works. With --results, each outcome is appended to FILE, and a later run resumes from
there. The benchmark uses its own cache, removes its images as it goes, and needs about 40 GB of disk.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

ENVBUILD = str(Path(sys.executable).with_name("envbuild"))
REQUESTS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
MAY_FAIL = {"known": 0, "pairs": 3}
REFUSED = 3
CACHE_SIZE = "16GB"


class Outcome(NamedTuple):
    options: str
    verdict: str
    """`works`, `redirected`, `refused`, `failed`, or `wrong` if the image passed its checks but the line fails."""
    detail: str
    seconds: int

    @property
    def is_good(self) -> bool:
        return self.verdict in ("works", "redirected")


def make(arguments: list[str]) -> tuple[int, dict[str, Any]]:
    card = ["--card", "any"] if "--gpu" in arguments and "--card" not in arguments else []
    result = subprocess.run(
        [ENVBUILD, "make", *arguments, *card, "--json"], capture_output=True, text=True, check=False
    )
    return result.returncode, json.loads(result.stdout or "{}")


def use(image: str, code: str) -> str | None:
    """Run a line of Python as an ordinary user, and return its error."""
    options = ["--rm", "--network", "none", "--user", "1000", "--workdir", "/tmp"]
    line = ["docker", "run", *options, image, "timeout", "900", "python", "-c", code]
    result = subprocess.run(line, capture_output=True, text=True, check=False)
    return f"status {result.returncode}: {result.stderr[-600:]}" if result.returncode else None


def judge(options: str, code: str) -> tuple[str, str, str | None]:
    """Return the verdict, its detail, and the image if one was made."""
    status, made = make(shlex.split(options))
    verdict = "works"
    if status == REFUSED and made["error"]["alternatives"]:
        verdict = "redirected"
        status, made = make(shlex.split(made["error"]["alternatives"][0])[2:])
    if not (image := made.get("image")):
        return "refused" if status == REFUSED else "failed", made.get("error", {}).get("message", "")[-900:], None
    if status:
        failures = [check["detail"] for check in made["checks"] if check["status"] == "failed"]
        return "failed", "; ".join([*failures, *made["warnings"]]), image
    if error := use(image, code):
        return "wrong", error, image
    return verdict, "; ".join([made["name"], *made.get("repairs", ())]), image


def try_each(requests: dict[str, str]) -> Iterator[Outcome]:
    """Yield the outcome of each request, sorted by framework.

    An image is removed only after the next is made, so that they can share layers.
    """
    kept = None
    for options, code in sorted(requests.items()):
        start = time.monotonic()
        verdict, detail, image = judge(options, code)
        yield Outcome(options, verdict, detail, round(time.monotonic() - start))
        if image and image != kept:
            remove(kept)
            kept = image
        prune = [ENVBUILD, "prune", "--only", "store", "--max-size", CACHE_SIZE, "--yes"]
        subprocess.run(prune, capture_output=True, check=True)
    remove(kept)


def remove(image: str | None) -> None:
    if image:
        subprocess.run(["docker", "rmi", image], capture_output=True, check=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="")
    parser.add_argument("--results", type=Path)
    arguments = parser.parse_args()
    lines = arguments.results.read_text().splitlines() if arguments.results and arguments.results.exists() else []
    outcomes = {outcome.options: outcome for outcome in (Outcome(*json.loads(line)) for line in lines)}

    every = REQUESTS["known"] | REQUESTS["pairs"]
    left = {
        request: code
        for request, code in every.items()
        if re.search(arguments.only, request) and request not in outcomes
    }
    with tempfile.TemporaryDirectory(prefix="envbuild-benchmark-") as cache:
        os.environ["ENVBUILD_CACHE"] = cache
        for outcome in try_each(left):
            print(f"{outcome.verdict:10} {outcome.seconds:4} s  {outcome.options}  {outcome.detail}", flush=True)
            outcomes[outcome.options] = outcome
            if arguments.results:
                with arguments.results.open("a") as file:
                    print(json.dumps(outcome), file=file)

    status = 0
    for group, requests in REQUESTS.items():
        tried = [outcomes[options] for options in requests if options in outcomes]
        good = sum(outcome.is_good for outcome in tried)
        print(f"{group}: {good} of {len(tried)} work")
        if len(tried) - good > MAY_FAIL[group]:
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
