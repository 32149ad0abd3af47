"""Suggests an `envbuild make` command for the versions that a log mentions."""

from envbuild.diagnose.logs.clues import Clues
from envbuild.diagnose.replacement import replacement
from envbuild.matrix import Matrix
from envbuild.matrix.versions import major
from envbuild.model.options import Options

_FRAMEWORKS = ("torch", "jax", "theano", "tensorflow", "keras", "paddle", "mxnet", "chainer", "onnxruntime", "cupy")
"""The frameworks in order of preference. TensorFlow comes after JAX, since JAX's messages mention it too."""


def command_for(clues: Clues, matrix: Matrix, *, native: bool) -> str | None:
    """Return an `envbuild make` command that fits the clues, or None if the log says too little.

    If `native` is true, the image must have machine code for the GPU, and not just PTX.
    """
    named = [name for name in _FRAMEWORKS if f"names-{name}" in clues]
    versioned = [name for name in _FRAMEWORKS if name in clues]
    if not (name := next(iter([*(name for name in named if name in versioned), *versioned, *named]), None)):
        return None
    version, card, driver = clues.get(name), clues.get("capability"), _driver(clues, matrix)
    # If nothing else dates an old TensorFlow, the CUDA version in a library's name does.
    cuda = clues.get("cuda") if name == "tensorflow" and not version and not card else None
    if not (version or card or driver or cuda):
        return None
    if cuda == "11.0":  # libcudart keeps this name throughout CUDA 11
        cuda = "11"
    spec = f"{name}=={version}" if version else name
    build = clues.get("wanted-build", "").partition("+")[2] if name == "torch" and version else ""
    if build.startswith("cu") and not native:
        spec += f"+{build}"
    python = clues.get("python") if version else None
    options = Options(specs=(spec,), gpu=True, python=python, cuda=cuda, card=card, driver=driver)
    found = replacement(options, matrix, native=native)
    return found.as_command() if found else None


def _driver(clues: Clues, matrix: Matrix) -> str | None:
    """Return the driver's major version. torch reports only the driver's CUDA version, as a number (11040 is 11.4)."""
    if "driver-cuda" in clues:
        code = int(clues["driver-cuda"])
        offered = f"{code // 1000}.{code % 1000 // 10}"
        return next((major(toolkit.driver) for toolkit in matrix.cuda.toolkits if toolkit.version == offered), None)
    return major(clues["driver"]) if "driver" in clues else None
