"""Files that adapt a GPU environment to the machine that it later runs on."""

from envbuild.model.image_spec import Text
from envbuild.model.lock import Lock
from envbuild.util.resources import TEMPLATES

_TRITON_DISTRIBUTIONS = ("triton", "pytorch-triton")


def apptainer_layer() -> Text:
    """Return the layer that orders the library path under Apptainer.

    Setting the path for every engine would let a system library replace one that a wheel finds through its RUNPATH.
    """
    # Apptainer sources the image's variables from 10-*.sh, and appends the host's libraries in 99-base.sh.
    return Text("apptainer", "/.singularity.d/env/95-envbuild.sh", _read("apptainer.sh"))


def triton_files(lock: Lock) -> dict[str, str]:
    """Return the files that adapt Triton to the driver, by their path in site-packages, if the lock needs them."""
    installed = (*lock.layers.get("framework", ()), *lock.layers.get("packages", ()))
    if not (lock.environment.gpu and any(file.name in _TRITON_DISTRIBUTIONS for file in installed)):
        return {}
    return {
        "envbuild_triton.pth": "import envbuild_triton\n",
        "envbuild_triton.py": _read("envbuild_triton.py"),
        "envbuild_libcuda/libcuda.so": "INPUT(libcuda.so.1)\n",
    }


def _read(name: str) -> str:
    return (TEMPLATES / "runtime" / name).read_text(encoding="utf-8")
