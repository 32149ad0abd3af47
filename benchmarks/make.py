"""Times `make` and hand-written Dockerfiles in one run, and compares each ratio with its limit.

python benchmarks/make.py [--envbuild PATH] [--registry REPO] [torch] [tf] [hundred] [large]

It uses the engine of DOCKER_HOST, which must hold none of envbuild's images; nothing else should run. The torch trial
needs buildx, and empties BuildKit's cache. What is made here is removed, except from the registry. Linux only.
"""

import argparse
import sys
from collections.abc import Iterator
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple

from baseline import apt, baseline, conda, pip, uv
from measuring import Envbuild, from_nothing

from envbuild.cache.content import Cache
from envbuild.image.build.image_lock import lock_in
from envbuild.image.registry.address import parse_address
from envbuild.pipeline.publish.layout import open_repository
from envbuild.runtime.engine.client import connect

GPU = ("--gpu", "--card", "any")
TORCH = ("torch==2.6", *GPU, "--python", "3.12")
UNCHECKED = "--no-verify"
NOWHERE = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), "http://127.0.0.1:9")
# With what they need, these are a little over a hundred.
MANY = ("jupyterlab", "matplotlib", "pandas", "scikit-learn", "seaborn")
BULKY = ("--with", "onnxruntime-gpu", "--with", "xgboost", "--with", "open3d")


class Figure(NamedTuple):
    name: str
    value: float
    limit: float | None = None

    def __str__(self) -> str:
        verdict = "" if self.limit is None else f" ({'within' if self.value <= self.limit else 'OVER'} {self.limit})"
        return f"{self.value:8.3f}  {self.name}{verdict}"


def torch(arguments: argparse.Namespace) -> Iterator[Figure]:
    steps = (apt("g++"), conda("python=3.12"), uv("torch==2.6.0 numpy"))
    with baseline(buildkit=True) as by_hand:
        theirs, their_next = by_hand.build("torch", *steps), by_hand.build("and tqdm", *steps, uv("tqdm"))
    with from_nothing(arguments.envbuild) as envbuild:
        ours = envbuild.make("torch", *TORCH, UNCHECKED)
        yield Figure("torch from nothing, of the time of uv and BuildKit", ours.seconds / theirs.seconds, 0.4)
        yield Figure("its size, of theirs", ours.size / theirs.size)
        more = envbuild.make("and tqdm", *TORCH, "--with", "tqdm", UNCHECKED)
        yield Figure("one more package, of one more RUN", more.seconds / their_next.seconds, 2)
        yield from another_python(envbuild, ours.image)
        envbuild.make("Verifying", *TORCH)
        if arguments.registry:
            yield pushed(envbuild, arguments.registry, ours.image, ours.size)


def another_python(envbuild: Envbuild, first: str) -> Iterator[Figure]:
    before = envbuild.cache_size()
    other = envbuild.make("for Python 3.11", *TORCH[:-1], "3.11", UNCHECKED)
    yield Figure("another Python, the cache's growth", envbuild.cache_size() / before - 1, 0.4)
    with connect() as engine:
        layers = [engine.inspect_image(image)["RootFS"]["Layers"] for image in (first, other.image)]
    bottom = commonprefix(layers)  # noqa: RUF071  (of lists: a layer is shared only if all below it are too)
    shared = [Cache(envbuild.cache).path(digest.removeprefix("sha256:")) for digest in bottom]
    yield Figure("its bytes in shared layers", sum(path.stat().st_size for path in shared) / other.size)


def pushed(envbuild: Envbuild, registry: str, image: str, size: int) -> Figure:
    envbuild.make("Verifying and pushing", *TORCH, "--push", "--registry", registry)
    there = open_repository(parse_address(registry)).image(image.partition(":")[2])
    assert there
    print("Its blobs, to compare with another engine's:", *(blob.digest[7:19] for blob in there.blobs))
    return Figure("pushed bytes, of the image's", there.size / size, 0.9)


def tf(arguments: argparse.Namespace) -> Iterator[Figure]:
    cuda, options = conda("python=3.9 cudatoolkit=11.2 cudnn=8.1 pip"), (*GPU, "--python", "3.9")
    with baseline(buildkit=False) as by_hand:
        theirs = by_hand.build("tf 2.9", cuda, pip('tensorflow==2.9.3 "numpy<2"'))
        their_next = by_hand.build("tf 2.10", cuda, pip('tensorflow==2.10.1 "numpy<2"'))
    with from_nothing(arguments.envbuild) as envbuild:
        ours = envbuild.make("tf 2.9", "tf==2.9", *options, UNCHECKED)
        yield Figure("tf 2.9 from nothing, of the time of micromamba and pip", ours.seconds / theirs.seconds, 0.5)
        yield Figure("its size, of theirs", ours.size / theirs.size)
        later = envbuild.make("tf 2.10", "tf==2.10", *options, UNCHECKED)
        yield Figure("then tf 2.10, of theirs", later.seconds / their_next.seconds)
        again = envbuild.make("Again, with no network", "tf==2.9", *options, UNCHECKED, **NOWHERE)
        yield Figure("tf 2.9 again, in seconds", again.seconds)
        envbuild.make("Verifying", "tf==2.9", *options)


def hundred(arguments: argparse.Namespace) -> Iterator[Figure]:
    framework = ("jax==0.4.30", "--python", "3.12", UNCHECKED)
    many = [*framework, *(word for name in MANY for word in ("--with", name))]
    with from_nothing(arguments.envbuild) as envbuild:
        envbuild.make("The framework", *framework)
        first = envbuild.make("The hundred", *many, "--with", "tqdm==4.66.4")
        changed = envbuild.make("One changed", *many, "--with", "tqdm==4.66.2")
        bulky = envbuild.make("A large one changed", *many, "--with", "tqdm==4.66.2", "--with", "scikit-learn==1.5.1")
        with connect() as engine:
            count = len(lock_in(engine, first.image).layers["packages"])
        yield Figure(f"one package changed among {count}, of their first time", changed.seconds / first.seconds, 0.25)
        yield Figure("the same, if that is one of the largest", bulky.seconds / first.seconds, 0.25)


def large(arguments: argparse.Namespace) -> Iterator[Figure]:
    with from_nothing(arguments.envbuild) as envbuild:
        made = envbuild.make("Large", "torch==2.7", "tf==2.18", "jax", "cupy", *GPU, "--devel", *BULKY, UNCHECKED)
        yield Figure(f"peak MB of memory, for an image of {made.size / 1e9:.1f} GB", made.memory / 1e6, 500)


TRIALS = {trial.__name__: trial for trial in (torch, tf, hundred, large)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trials", nargs="*", metavar="|".join(TRIALS))
    parser.add_argument("--envbuild", default=str(Path(sys.executable).with_name("envbuild")))
    parser.add_argument("--registry", help="an empty repository, to measure a push of the torch image")
    arguments = parser.parse_args()
    figures = [figure for name in arguments.trials or TRIALS for figure in TRIALS[name](arguments)]
    print("", *figures, sep="\n")


if __name__ == "__main__":
    main()
