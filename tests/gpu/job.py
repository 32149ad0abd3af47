"""A user's job: `job.py FRAMEWORK SECONDS` multiplies matrices wherever the framework chooses, and says where.

It runs in the environment under test, on Python 3.6 or later.
"""

import sys
import time
from importlib import import_module

SIZE = 4096


def with_torch(torch):
    matrix = torch.ones(SIZE, SIZE, device="cuda" if torch.cuda.is_available() else "cpu")
    return lambda: (matrix @ matrix)[0, 0].item(), matrix.is_cuda


def with_jax(jax):
    matrix = jax.numpy.ones((SIZE, SIZE))
    return lambda: float((matrix @ matrix)[0, 0]), jax.default_backend() == "gpu"


def with_tensorflow(tf):
    if not tf.executing_eagerly():
        tf.enable_eager_execution()
    matrix = tf.ones((SIZE, SIZE))
    return lambda: float(tf.matmul(matrix, matrix)[0, 0]), "GPU" in tf.matmul(matrix, matrix).device


FRAMEWORKS = {"torch": with_torch, "jax": with_jax, "tensorflow": with_tensorflow}

if __name__ == "__main__":
    step, on_gpu = FRAMEWORKS[sys.argv[1]](import_module(sys.argv[1]))
    assert step() == SIZE
    end = time.time() + float(sys.argv[2])
    while time.time() < end:
        step()
    sys.stdout.write("ran on the gpu\n" if on_gpu else "ran on the cpu\n")
