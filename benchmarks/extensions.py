"""Builds CUDA extensions from source without a GPU, and runs each extension in its image.

python benchmarks/extensions.py [--only PATTERN] [--detectron2 ADDRESS]

An extension passes if `make` ends gpu-ready, verification found its machine code for the GPU, and a line of Python
then runs it on the CPU. The image is then made again, in the same project and in another, and neither run may compile
anything. The benchmark uses the normal cache, so its times are those of a first build only if that cache is empty.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from packages import ENVBUILD, remove, use

SOURCES = Path(__file__).with_suffix("")
DETECTRON2 = "git+https://github.com/facebookresearch/detectron2"
CARD = "rtx3090"


class Case(NamedTuple):
    framework: str
    package: str
    code: str


def cases(detectron2: str) -> list[Case]:
    scale = "import torch, scale_op; assert scale_op.scale(torch.ones(2), 3).sum() == 6"
    scatter = "import torch, torch_scatter as s; assert s.scatter_max(torch.ones(2), torch.zeros(2).long())[0] == 1"
    boxes = (
        "import torch; from detectron2 import _C, layers; assert _C.has_cuda(); "
        "assert len(layers.nms_rotated(torch.ones(2, 5), torch.ones(2), 0.5)) == 1"
    )
    return [
        Case("torch==1.13", "./torch_op", scale),
        Case("torch==2.4", "./torch_op", scale),
        Case("torch==2.4", "torch-scatter", scatter),
        Case("torch==2.4 torchvision", detectron2, boxes),
        Case("torch", "./torch_op", scale),
        Case("tf==2.15", "./tf_op", "import twice_op; assert twice_op.twice([2.0])[0] == 4"),
    ]


def make(case: Case, project: Path, *more: str) -> tuple[dict[str, Any], str]:
    """Run `make` in a project directory, and return its JSON result and its standard error."""
    shutil.copytree(SOURCES, project, dirs_exist_ok=True)
    line = [ENVBUILD, "make", *case.framework.split(), "--card", CARD, "--with", case.package, *more, "--json"]
    result = subprocess.run(line, cwd=project, capture_output=True, text=True, check=False)
    return json.loads(result.stdout or "{}"), result.stderr


def problem_with(case: Case, made: dict[str, Any], output: str) -> str | None:
    if made.get("level") != "gpu-ready":
        return json.dumps([check for check in made.get("checks", ()) if check["status"] == "failed"] or output[-3000:])
    passed = {check["name"] for check in made["checks"] if check["status"] == "passed"}
    if "packages.gpu-code" not in passed:
        return "no machine code for the GPU was found"
    return use(made["image"], case.code)


def judge(case: Case, directory: Path) -> tuple[bool, str]:
    start = time.monotonic()
    made, output = make(case, directory / "one")
    seconds, images = time.monotonic() - start, [made.get("image")]
    try:
        if problem := problem_with(case, made, output):
            return False, problem
        for name, more in (("one", ()), ("another", ("--with", "docopt"))):
            again, output = make(case, directory / name, "--no-verify", *more)
            images.append(again.get("image"))
            if not images[-1] or "Build source-" in output:
                return False, f"it was compiled again, or failed, in project {name}: {output[-900:]}"
        return True, f"{made['name']} in {seconds:.0f} s"
    finally:
        for image in set(images):
            remove(image)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="")
    parser.add_argument("--detectron2", default=DETECTRON2, help="a mirror of its repository")
    arguments = parser.parse_args()
    status = 0
    for case in cases(arguments.detectron2):
        if re.search(arguments.only, title := f"{case.framework} {case.package}"):
            with tempfile.TemporaryDirectory(prefix="envbuild-benchmark-") as directory:
                passed, detail = judge(case, Path(directory))
            print(f"{'passed' if passed else 'FAILED'}  {title}  {detail}", flush=True)
            status |= not passed
    return status


if __name__ == "__main__":
    sys.exit(main())
