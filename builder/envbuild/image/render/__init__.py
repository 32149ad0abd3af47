"""Turning a lock into an image spec, a Dockerfile and other text files, with no network, engine or cache."""

from collections.abc import Sequence

from envbuild.image.render.layers import image_layers
from envbuild.image.render.roots import IN_IMAGE, Roots
from envbuild.image.render.workspace import HOME
from envbuild.model.application import WORKDIR
from envbuild.model.image_spec import ImageSpec
from envbuild.model.labels import CODE, code_label, labels_for
from envbuild.model.lock import Code, Lock, LockedFile

_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def render(
    lock: Lock, code: Code | None = None, *, install_order: Sequence[LockedFile] = (), roots: Roots = IN_IMAGE
) -> ImageSpec:
    """Return the layers and settings of a lock's image.

    `code` holds the source archives of the local packages. Without it, their layers can be listed but not built.
    `install_order` lists the wheels that must be installed one at a time, because they contain the same paths.
    """
    return ImageSpec(
        layers=image_layers(lock, code or {}, install_order, roots),
        base_image=lock.base.digest if lock.base else None,
        platform=lock.environment.platform,
        variables=_variables(lock, roots),
        workdir=WORKDIR,
        command=("python",),
        labels=labels_for(lock) | ({CODE: code_label(code)} if code else {}),
    )


def _variables(lock: Lock, roots: Roots) -> dict[str, str]:
    inherited = lock.base.paths if lock.base else {}
    path = f"{roots.python}/bin:{inherited.get('PATH', _SYSTEM_PATH)}"
    variables = {"HOME": HOME, "USER": "user", "LANG": "C.UTF-8", "PATH": path}
    if gpu := lock.environment.gpu:
        libraries = f"{roots.cuda}/lib64:/usr/local/nvidia/lib:/usr/local/nvidia/lib64"
        variables |= {
            "PATH": f"{path}:{roots.cuda}/bin:/usr/local/nvidia/bin",
            "LD_LIBRARY_PATH": ":".join(filter(None, [libraries, inherited.get("LD_LIBRARY_PATH")])),
            "NVIDIA_VISIBLE_DEVICES": "all",
            "NVIDIA_DRIVER_CAPABILITIES": "compute,utility",
            "NVIDIA_REQUIRE_CUDA": f"cuda>={gpu.driver_cuda}",
        }
    if any("compiler" in file.take or ("nvcc" in file.name and not file.take) for file in lock.layers.get("cuda", ())):
        variables["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir={roots.cuda}"
    if "devel" in lock.layers:
        variables["CUDA_HOME"] = roots.cuda
    return variables | roots.relocate_variables(lock.environment.variables)
