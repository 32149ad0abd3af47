"""Images of a few bytes with envbuild's labels and lock, which can be pushed, pulled and pruned but not run."""

import random
from dataclasses import replace
from functools import partial

import locks
from packages import tar

from envbuild.image.build.image import tar_stream
from envbuild.model import labels, lockfile
from envbuild.model.lock import LOCK_IN_IMAGE
from envbuild.runtime.engine.load import load


def lock_named(name, revision=0):
    """Locks with the same name and another revision stand for one request that was locked again."""
    environment = replace(locks.CPU.environment, name=name)
    return replace(locks.CPU, environment=environment, snapshots={"debian": f"202607{revision + 10}T000000Z"})


def build_tiny(engine, cache, lock, *files, tagged=True):
    """Load an image with one layer for each file, and return its ID. The same name gives the same layer."""
    marks = labels.labels_for(lock)
    layers = [(name, cache.put([tar({name: random.Random(name).randbytes(999)})])) for name in files]
    last = cache.put([tar({LOCK_IN_IMAGE.lstrip("/"): lockfile.dumps(lock).encode()})])
    config = {"Labels": marks, "Cmd": ["python"], "Env": ["PATH=/bin"]}
    layers.append((labels.signature(marks), last))
    image = load(engine, layers, config, architecture="amd64", pack=partial(tar_stream, cache), cache=cache)
    if tagged:
        engine.tag(image, "envbuild", labels.tag_of(marks))
    return image
