"""What `make --prefix` installs: an image's layers, with their scripts rendered for a directory of the host."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from envbuild.image.render import render, templates, workspace
from envbuild.image.render.roots import Roots
from envbuild.model.image_spec import Archive, BuildStep, ImageSpec, with_ancestors
from envbuild.model.lock import Code, Lock, LockedFile
from envbuild.model.lockfile import digest, dumps
from envbuild.model.machine import WSL_DRIVER_DIRECTORY

LOCK = "envbuild.lock"
SCRATCH = ".partial"
ENTRIES = ("bin/activate", "bin/python", "cuda", "python", LOCK)
"""The files and directories that an installation creates in its directory."""

_CONTAINER_VARIABLES = ("HOME", "USER", "LANG", "NVIDIA_")
_DEBIAN_COMPILER_VARIABLES = ("CC", "CXX", "CUDAHOSTCXX", "NVCC_PREPEND_FLAGS")


@dataclass(frozen=True)
class Installation:
    """The steps and files that install a lock into a directory."""

    directory: PurePosixPath
    roots: Roots
    layers: tuple[Archive | BuildStep, ...]
    """The layers in the order of installation. The members of an archive still have the paths of an image."""
    files: dict[str, str]
    """The text of each generated file, by its path in the directory."""


def installation(
    lock: Lock,
    directory: PurePosixPath,
    code: Code | None = None,
    checkout: str | None = None,
    install_order: Sequence[LockedFile] = (),
) -> Installation:
    """Plan the installation of a lock into `directory`, which must be absolute and need no quotes in a shell.

    `code` holds the source archives of the local packages, whose Python files are later imported from `checkout`.
    """
    roots = Roots(
        python=f"{directory}/python",
        cuda=f"{directory}/cuda",
        installers=f"{directory}/{SCRATCH}/bin",
        tmp=f"{directory}/{SCRATCH}/tmp",
    )
    image_spec = render(_without_debian(lock, code), code, install_order=install_order, roots=roots)
    layers = [
        layer
        for layer in image_spec.layers
        if isinstance(layer, Archive) or (isinstance(layer, BuildStep) and layer.location == roots.python)
    ]
    archives = [layer for layer in with_ancestors(layers) if isinstance(layer, Archive) and layer.files]
    build_tools = [archive for archive in archives if archive not in layers]
    values = {
        "environment": lock.environment,
        "directory": directory,
        "digest": digest(lock)[:12],  # lets a shell notice that the directory changed after it was activated
        "wsl_driver": WSL_DRIVER_DIRECTORY,
        "defaults": workspace.cache_variables(lock.environment, "$HOME") | workspace.memory_variables(lock.environment),
        **_variables(image_spec, roots, checkout),
    }
    files = {
        "bin/activate": templates.fill("export/activate.sh", values),
        "bin/python": templates.fill("export/python.sh", values),
        LOCK: dumps(lock),
    }
    return Installation(directory, roots, (*build_tools, *layers), files)


def _without_debian(lock: Lock, code: Code | None) -> Lock:
    """Return the lock without what the host must supply: the base, Debian's packages and the choice of compiler."""
    layers = {
        name: tuple(file for file in files if file.take or not file.path.endswith(".deb"))  # CUDA's are only unpacked
        for name, files in lock.layers.items()
    }
    builds = tuple(replace(build, compiler={}) for build in lock.builds if code or not build.directory)
    return replace(lock, layers=layers, base=None, builds=builds)


def _variables(image_spec: ImageSpec, roots: Roots, checkout: str | None) -> dict[str, dict[str, str]]:
    """Return the search paths that activation extends, and the other variables that it sets."""
    variables = {
        name: value
        for name, value in image_spec.variables.items()
        if not name.startswith(_CONTAINER_VARIABLES) and name not in _DEBIAN_COMPILER_VARIABLES
    }
    paths: dict[str, str] = {
        name: ":".join(
            entry for entry in variables.pop(name).split(":") if entry.startswith((roots.python, roots.cuda))
        )
        for name in ("PATH", "LD_LIBRARY_PATH")
        if name in variables
    }
    if checkout:
        variables[workspace.CHECKOUT_VARIABLE] = checkout
    return {"paths": paths, "variables": variables | workspace.ISOLATED}
