"""The small files that envbuild itself adds to an environment, beside the locked packages."""

from envbuild.image.render import templates
from envbuild.model.image_spec import Text
from envbuild.model.lock import Lock

_TRITON_DISTRIBUTIONS = ("triton", "pytorch-triton")


def apptainer_layer() -> Text:
    """Return the layer that makes the image's libraries take precedence over the host's under Apptainer.

    Setting the library path for every engine would let a system library replace one that a wheel finds through its
    RUNPATH.
    """
    # Apptainer sources the image's variables from 10-*.sh, and appends the host's libraries in 99-base.sh.
    return Text("apptainer", "/.singularity.d/env/95-envbuild.sh", templates.read("runtime/apptainer.sh"))


def triton_files(lock: Lock) -> dict[str, str]:
    """Return the files that adapt Triton to the host's driver, by their path in site-packages, if any are needed."""
    installed = (*lock.layers.get("framework", ()), *lock.layers.get("packages", ()))
    if not (lock.environment.gpu and any(file.name in _TRITON_DISTRIBUTIONS for file in installed)):
        return {}
    return {
        "envbuild_triton.pth": "import envbuild_triton\n",
        "envbuild_triton.py": templates.read("runtime/envbuild_triton.py"),
        "envbuild_libcuda/libcuda.so": "INPUT(libcuda.so.1)\n",
    }


def replacement_metadata(lock: Lock) -> dict[str, str]:
    """Return placeholder metadata for each required package that another replaces, by its path in site-packages.

    With the placeholder, `pip check` and `importlib.metadata` find the requirement satisfied, and `pip install` does
    not add the package.
    """
    files = {}
    for replaced in lock.replacements:
        directory = f"{replaced.name.replace('-', '_')}-{replaced.version}.dist-info"
        files[f"{directory}/METADATA"] = (
            f"Metadata-Version: 2.1\nName: {replaced.name}\nVersion: {replaced.version}\n"
            f"Summary: Has no files of its own. envbuild installed {replaced.by} in its place.\n"
            f"Requires-Dist: {replaced.by}\n"
        )
        files[f"{directory}/RECORD"] = f"{directory}/METADATA,,\n{directory}/RECORD,,\n"
    return files
