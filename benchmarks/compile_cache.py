"""Times Keras 1.1.0 on Theano 0.8.2 under `envbuild run`, first with an empty compile cache and then a warm one.

python benchmarks/compile_cache.py [--lock FILE]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from uuid import uuid4

TRAIN = """
import glob, os, numpy, resource
from keras.layers import Convolution2D, Dense, Flatten
from keras.models import Sequential

def modules():
    return len(glob.glob(os.path.expanduser("~/.theano/*/*/*.so")))

before = modules()
model = Sequential([Convolution2D(4, 3, 3, activation="relu", input_shape=(8, 8, 1)), Flatten(), Dense(1)])
model.compile("sgd", "mse")
model.fit(numpy.random.rand(64, 8, 8, 1), numpy.random.rand(64), nb_epoch=2, verbose=0)
used = sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
print("compiled %d modules, %.1f CPU seconds" % (modules() - before, used))
"""


def run(directory: str, *arguments: str) -> str:
    envbuild = str(Path(sys.executable).with_name("envbuild"))
    line = [envbuild, "run", *(sys.argv[1:] or ["keras==1.1.0", "theano==0.8.2"]), *arguments]
    return subprocess.run(line, cwd=directory, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def main() -> None:
    home = f"/home/user/benchmark-{uuid4().hex}"  # inside the persistent home, but separate from the user's own cache
    with tempfile.TemporaryDirectory() as directory:
        run(directory, "--", "mkdir", home)
        try:
            for title, script in (("first run", TRAIN), ("second run", TRAIN), ("no work", "pass")):
                start = time.monotonic()
                output = run(directory, "--env", f"HOME={home}", "--", "python", "-c", script)
                sys.stdout.write(f"{title}: {time.monotonic() - start:.1f} s  {output}\n")
        finally:
            run(directory, "--", "rm", "-r", home)


if __name__ == "__main__":
    main()
