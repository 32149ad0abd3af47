"""Build CUDA extensions from source with no GPU, and use each in its image.

python benchmarks/extensions.py [--only PATTERN] [--detectron2 ADDRESS]

An extension passes if `make` ends gpu-ready, verification found its machine code for the card, and a line of Python
then runs it on the CPU. Each is then made again, and in another project, and neither may compile. It uses the usual
store, so the times are those of a first build only where that is empty.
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
    """Return what `make` answers in a directory, and what it said on the way."""
    shutil.copytree(SOURCES, project, dirs_exist_ok=True)
    line = [ENVBUILD, "make", *case.framework.split(), "--card", CARD, "--with", case.package, *more, "--json"]
    done = subprocess.run(line, cwd=project, capture_output=True, text=True, check=False)
    return json.loads(done.stdout or "{}"), done.stderr


def fault_of(case: Case, made: dict[str, Any], said: str) -> str | None:
    if made.get("level") != "gpu-ready":
        return json.dumps([one for one in made.get("checks", ()) if one["status"] == "failed"] or said[-3000:])
    passed = {check["name"] for check in made["checks"] if check["status"] == "passed"}
    if "packages.gpu-code" not in passed:
        return "no machine code for the card was found"
    return use(made["image"], case.code)


def judge(case: Case, directory: Path) -> tuple[bool, str]:
    start = time.monotonic()
    made, said = make(case, directory / "one")
    seconds, images = time.monotonic() - start, [made.get("image")]
    try:
        if fault := fault_of(case, made, said):
            return False, fault
        for name, more in (("one", ()), ("another", ("--with", "docopt"))):
            again, said = make(case, directory / name, "--no-verify", *more)
            images.append(again.get("image"))
            if not images[-1] or "Build source-" in said:
                return False, f"it was compiled again, or failed, in project {name}: {said[-900:]}"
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
