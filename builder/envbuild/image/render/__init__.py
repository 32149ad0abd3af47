"""From a lock to a blueprint and its Dockerfile. Pure: no network, no engine, no store."""

from collections.abc import Sequence

import jinja2

from envbuild.frameworks import profile
from envbuild.image.render.builds import layer_name
from envbuild.image.render.groups import directory_of
from envbuild.image.render.layers import GATHERED, SYSTEM, layers_of
from envbuild.image.render.quoting import dockerfile_word
from envbuild.model.application import SCRATCH, WORKDIR, ApplicationLayer
from envbuild.model.image_spec import CUDA_HOME, EPOCH, PYTHON_HOME, Archive, BuildStep, ImageSpec, Text
from envbuild.model.labels import CODE, application_labels, code_label, labels_for, tag_of
from envbuild.model.lock import LOCK_IN_IMAGE, Code, Lock, LockedFile
from envbuild.model.lockfile import dumps
from envbuild.util.resources import TEMPLATES

__all__ = ["render"]

_IN_IMAGE = (*SYSTEM.split(), "python", "framework", "devel", "apt")
_ON_TOP = ("triton", "apptainer")
"""No step needs these small layers, and lower down they would keep steps from sharing the layers above them."""
_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_HOME = "/home/user"
_COMMAND = ("python",)


def render(
    lock: Lock,
    code: Code | None = None,
    packed: ApplicationLayer | None = None,
    install_order: Sequence[LockedFile] = (),
) -> ImageSpec:
    """The layers, settings and build context of a lock's image. One with own packages builds only with their `code`.

    A `packed` payload goes into the Dockerfile and its context alone: `make` lays it on the finished image.
    `install_order` lists the wheels that install some of the same files, as `build/overlaps.py` finds them.
    """
    templates = _templates()

    def script(name: str, **values: object) -> str:
        return templates.get_template(f"steps/{name}.sh.j2").render(values).strip()

    layers, record = layers_of(lock, code or {}, install_order, script), Text("lock", LOCK_IN_IMAGE, dumps(lock))
    steps = [layer for layer in layers.values() if isinstance(layer, BuildStep)]
    variables, labels = _variables(lock), labels_for(lock)
    if code:
        labels[CODE] = code_label(code)
    builds = {layer_name(build): build for build in lock.builds}
    packages = [name for name in layers if name.startswith("packages")]
    dockerfile = templates.get_template("Dockerfile.j2").render(
        environment=lock.environment,
        base=lock.base,
        layers=layers,
        packages=packages,
        builds=builds,
        framework_packages=_framework_packages(lock),
        variables=variables,
        packed=packed,
        **_last_lines(labels, packed),
    )
    return ImageSpec(
        layers=(*(layers[name] for name in (*_IN_IMAGE, *packages, *builds, *_ON_TOP) if name in layers), record),
        variables=variables,
        workdir=WORKDIR,
        command=_COMMAND,
        labels=labels,
        under=lock.base.digest if lock.base else None,
        context={
            "Dockerfile": dockerfile,
            "envbuild.lock": record.text,
            **({packed.layer.filename: packed.layer} if packed else {}),
            **{f"{name}.sh": layer.text for name, layer in layers.items() if isinstance(layer, Text)},
            **{f"{name}.tar": layer for name, layer in layers.items() if isinstance(layer, Archive)},
            **{path: entry for step in steps for path, entry in step.inputs.items()},
        },
    )


def _framework_packages(lock: Lock) -> list[str]:
    """Return the names of the frameworks' directories in site-packages."""
    known = [profile(framework.name) for framework in lock.environment.frameworks]
    return [
        name for framework in known for name in (framework.module, *framework.binaries, *framework.companions) if name
    ]


def _last_lines(labels: dict[str, str], packed: ApplicationLayer | None) -> dict[str, object]:
    """The settings of the Dockerfile that a payload changes."""
    if packed:
        labels = labels | application_labels(packed)
    return {"command": (packed and packed.command) or _COMMAND, "labels": labels, "tag": tag_of(labels)}


def _variables(lock: Lock) -> dict[str, str]:
    inherited = lock.base.paths if lock.base else {}
    path = f"{PYTHON_HOME}/bin:{inherited.get('PATH', _SYSTEM_PATH)}"
    variables = {"HOME": _HOME, "USER": "user", "LANG": "C.UTF-8", "PATH": path}
    if gpu := lock.environment.gpu:
        libraries = f"{CUDA_HOME}/lib64:/usr/local/nvidia/lib:/usr/local/nvidia/lib64"
        variables |= {
            "PATH": f"{path}:{CUDA_HOME}/bin:/usr/local/nvidia/bin",
            "LD_LIBRARY_PATH": ":".join(filter(None, [libraries, inherited.get("LD_LIBRARY_PATH")])),
            "NVIDIA_VISIBLE_DEVICES": "all",
            "NVIDIA_DRIVER_CAPABILITIES": "compute,utility",
            "NVIDIA_REQUIRE_CUDA": f"cuda>={gpu.driver_cuda}",
        }
    if any("compiler" in file.take or ("nvcc" in file.name and not file.take) for file in lock.layers.get("cuda", ())):
        variables["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir={CUDA_HOME}"
    if "devel" in lock.layers:
        variables["CUDA_HOME"] = CUDA_HOME
    return variables | lock.environment.variables


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    templates.filters.update(
        quote=dockerfile_word, group_directory=directory_of, directory=lambda path: path.partition("/")[0]
    )
    templates.globals.update(
        python_home=PYTHON_HOME,
        cuda_home=CUDA_HOME,
        lock_in_image=LOCK_IN_IMAGE,
        epoch=EPOCH,
        home=_HOME,
        workdir=WORKDIR,
        gathered=GATHERED,
        scratch=SCRATCH,
    )
    return templates
