"""Locks many requests against the real sources, to check that the matrix is correct. Only metadata is downloaded.

python benchmarks/lock_all.py                 the best patch of every minor, GPU and CPU, and some pairs
python benchmarks/lock_all.py --wide jax      also every patch, on its oldest and newest Python
python benchmarks/lock_all.py --only "tf==2.9 --gpu --python 3.7"

Requests that need PyTorch's index are skipped, and NVIDIA's apt packages left out, unless --all-sources is given.
Where an earlier request had the same Python, CUDA parts and Debian packages, only the Python packages are locked.
"""

import argparse
import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from envbuild.cache.content import Cache
from envbuild.errors import EnvbuildError, ResolutionError
from envbuild.locking import lock
from envbuild.locking.pypi.indexes import PythonIndexes
from envbuild.locking.pypi.solver import PackageSolver
from envbuild.locking.sources.addresses import Sources
from envbuild.matrix import Matrix, load
from envbuild.matrix.versions import minor
from envbuild.model.lock import LockedFile
from envbuild.model.options import Options
from envbuild.model.plan import Plan
from envbuild.resolver.planner import plan_request

MIXED = """
tf torch --gpu; tf jax --gpu; torch jax --gpu; tf torch jax keras --gpu; tf==2.11 torch==1.13 --gpu;
tf==2.9 torch==2.0 --gpu; tf==2.18 torch --gpu; tf==2.19 torch==2.7 --gpu; tf==2.15 jax --gpu; tf==2.16 jax;
tf==2.18 jax --gpu; jax==0.4.26 torch==2.2 --gpu; jax==0.5 torch==2.6 --gpu; jax[cuda13] --gpu; jax==0.7.2 --cuda 13;
jax --cuda 12.1; jax==0.4.30 --cuda 12.4; keras torch --gpu; keras jax; keras torch==2.1 --gpu; keras jax==0.4.22;
keras==3.0 torch --gpu; keras theano; keras theano --gpu; keras==2.0 theano; keras==1.0.5 theano==0.8.2;
keras==1.1.0 theano==0.8.2; keras==1.2.2 tf; keras==2.0.7; keras==2.2.2; theano==1.0.0 --gpu;
tf==1.2 keras; tf==1.10 keras; tf==1.15 keras; tf==2.2 keras;
tf==2.4 keras; tf==2.9 keras; tf==2.20 keras; tf==2.9 --gpu --cuda 11.3; tf==2.9 --gpu --cuda 11.5;
tf==2.9 --gpu --cuda 11.6; tf==2.9 --gpu --cuda 11.7; tf==2.9 --gpu --cuda 11.8; theano --cuda 9.2; theano --cuda 10.2;
torchvision torchaudio --gpu; torch==1.0 torchvision==0.2.1 --gpu; torch==1.2 torchvision torchaudio --gpu;
torch==1.7 torchvision torchaudio --gpu;
torch==1.13 torchvision torchaudio --gpu; torch==2.5 torchvision --gpu; torch==2.12 torchvision torchaudio --gpu;
torch==2.3 cupy; torch==1.12 cupy; torch==1.13 cupy; torch cupy; tf==2.9 cupy; tf cupy; jax cupy;
torch==2.4 onnxruntime-gpu; torch onnxruntime-gpu; tf==2.12 onnxruntime-gpu; chainer --card A100
"""
SHOWN = ("numpy", "protobuf", "h5py", "scipy", "keras", "setuptools", "ml-dtypes")


def requests(matrix: Matrix, names: list[str], *, wide: bool) -> Iterator[str]:
    for name in names or matrix.frameworks:
        releases = matrix.frameworks[name].releases
        for version in dict.fromkeys(minor(release.version) for release in releases):
            newest = [release.version for release in releases if minor(release.version) == version][-1]
            is_old = any(rule.base_lacks for rule in matrix.frameworks[name].rules_of(newest, gpu=True))
            yield f"{name}=={version} --gpu" + (" --base debian:11" if is_old else "")
            if not matrix.frameworks[name].needs_gpu:
                yield f"{name}=={version}"
        for release in releases if wide else ():
            yield f"{name}=={release.version} --gpu"
            yield f"{name}=={release.version} --gpu --python {release.python.low}"
    if not names:
        yield from map(str.strip, MIXED.split(";"))


def plan_for(matrix: Matrix, line: str) -> Plan:
    parser = argparse.ArgumentParser()
    parser.add_argument("specs", nargs="+")
    parser.add_argument("--gpu", action="store_true")
    for option in ("--python", "--cuda", "--card", "--driver", "--base"):
        parser.add_argument(option)
    given = vars(parser.parse_args(shlex.split(line)))
    return plan_request(Options(**given | {"specs": tuple(given["specs"])}), matrix)


def disagreements(plan: Plan, files: list[LockedFile]) -> list[str]:
    """Return the locked CUDA packages whose versions differ from those in the plan."""
    gpu = plan.environment.gpu
    cudnn = [file for file in files if file.name.startswith(("cudnn", "libcudnn", "nvidia-cudnn"))]
    runtime = [file for file in files if file.name.startswith(("cudatoolkit", "nvidia-cuda-runtime"))]
    runtime = [file for file in runtime if file.take != ("headers",)]
    if gpu is None:
        return [f"{file.name} in a CPU image" for file in cudnn + runtime]
    problems = [f"{found[0].name} and {found[1].name}" for found in (cudnn, runtime) if len(found) > 1]
    pairs = [(file, gpu.cudnn) for file in cudnn] + [(file, gpu.cuda) for file in runtime]
    return problems + [f"{file.name} {file.version}" for file, planned in pairs if minor(file.version) != planned]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("frameworks", nargs="*")
    parser.add_argument("--wide", action="store_true")
    parser.add_argument("--only", action="append", metavar="REQUEST")
    parser.add_argument("--all-sources", action="store_true")
    options = parser.parse_args()
    matrix, cache = load(), Cache()
    sources = Sources(matrix.addresses)
    locked_whole: set[object] = set()

    def attempt(line: str) -> tuple[str, str]:
        try:
            plan = plan_for(matrix, line)
        except ResolutionError as error:
            return "refused", error.message
        lock_spec = plan.lock_spec
        if plan.missing:
            return "skipped", f"needs {plan.missing}"
        if not options.all_sources:
            if lock_spec.pytorch_build:
                return "skipped", "needs PyTorch's index"
            lock_spec = replace(
                lock_spec, cuda_parts=tuple(p for p in lock_spec.cuda_parts if "nvidia" not in p.source)
            )
        try:
            if (
                below := (plan.environment.python, lock_spec.cuda_parts, lock_spec.conda, lock_spec.debian)
            ) in locked_whole:
                solver = PackageSolver(
                    PythonIndexes(plan.environment.python, plan.environment.platform, sources, cache)
                )
                files = solver.lock(solver.problem_for(lock_spec))
            else:
                files = lock(lock_spec, sources, cache).files
                locked_whole.add(below)
        except EnvbuildError as error:
            return "FAILED", error.message
        if problems := disagreements(plan, files):
            return "FAILED", f"{plan.environment.name} has {', '.join(problems)}"
        shown = [f"{file.name} {file.version}" for file in files if file.name in SHOWN and file.source == "pypi"]
        # An old source release is a sign that uv fell back on it, because the matrix allows no newer one.
        shown += [file.filename for file in files if file.source == "pypi" and not file.path.endswith(".whl")]
        outcome = "locked" if lock_spec == plan.lock_spec else "locked without NVIDIA's apt packages"
        return outcome, f"{plan.environment.name}: {', '.join(shown)}"

    lines = options.only or list(dict.fromkeys(requests(matrix, options.frameworks, wide=options.wide)))
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(2) as pool:
        for line, (outcome, detail) in zip(lines, pool.map(attempt, lines), strict=True):
            counts[outcome] += 1
            sys.stdout.write(f"{line} | {outcome} | {detail}\n")
    sys.stdout.write("; ".join(f"{count} {outcome}" for outcome, count in counts.most_common()) + "\n")
    return 1 if counts["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(main())
