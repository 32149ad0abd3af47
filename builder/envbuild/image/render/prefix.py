"""A blueprint moved into a directory of the host: the same archives and scripts, with other roots."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from envbuild.image.render import render, workspace
from envbuild.image.render.export import fill
from envbuild.model.image_spec import CUDA_HOME, PYTHON_HOME, Archive, BuildStep
from envbuild.model.lock import Code, Lock, LockedFile
from envbuild.model.lockfile import digest, dumps
from envbuild.model.machine import WSL_DRIVER_DIRECTORY

LOCK = "envbuild.lock"
SCRATCH = ".partial"
ENTRIES = ("bin/activate", "bin/python", "cuda", "python", LOCK)
"""All that an installation puts into its directory."""

_INSTALLERS = "/usr/local/bin"
_ROOTS = {PYTHON_HOME: "python", CUDA_HOME: "cuda", "/tmp": f"{SCRATCH}/tmp", _INSTALLERS: f"{SCRATCH}/bin"}
_ROOT = re.compile(rf"(?<![^\s=:])({'|'.join(_ROOTS)})(?![\w.-])")
_OF_CONTAINERS = ("HOME", "USER", "LANG", "NVIDIA_")
_OF_DEBIANS_COMPILER = ("CC", "CXX", "CUDAHOSTCXX", "NVCC_PREPEND_FLAGS")


@dataclass(frozen=True)
class Installation:
    directory: PurePosixPath
    layers: tuple[Archive | BuildStep, ...]
    """In order, and still with the image's paths."""
    files: dict[str, str]
    """By their path in the directory."""

    def moved(self, text: str) -> str:
        """A script or a path of the image, for this directory."""
        return _moved(text, self.directory)

    @property
    def installers(self) -> str:
        return self.moved(_INSTALLERS)


def installation(
    lock: Lock,
    directory: PurePosixPath,
    code: Code | None = None,
    checkout: str | None = None,
    install_order: Sequence[LockedFile] = (),
) -> Installation:
    """What puts a lock into `directory`, which must be absolute and need no quotes in a shell.

    `code` is that of its own packages, whose Python files are then imported from `checkout`.
    """
    # With no Debian package left, no script calls dpkg. The .deb files of CUDA are only unpacked.
    layers = {
        name: tuple(file for file in files if file.take or not file.path.endswith(".deb"))
        for name, files in lock.layers.items()
    }
    builds = tuple(
        replace(build, compiler={}) for build in lock.builds if code or not build.directory
    )  # the host's does
    image_spec = render(replace(lock, layers=layers, base=None, builds=builds), code, install_order=install_order)
    kept = [
        layer
        for layer in image_spec.layers
        if isinstance(layer, Archive) or (isinstance(layer, BuildStep) and layer.location == PYTHON_HOME)
    ]
    tools = [image_spec.context.get(name) for name in ("installers.tar", "toolchain.tar")]

    variables = {
        name: value
        for name, value in image_spec.variables.items()
        if not name.startswith(_OF_CONTAINERS) and name not in _OF_DEBIANS_COMPILER
    }
    paths = {
        name: ":".join(
            _moved(e, directory) for e in variables.pop(name).split(":") if e.startswith((PYTHON_HOME, CUDA_HOME))
        )
        for name in ("PATH", "LD_LIBRARY_PATH")
        if name in variables
    }
    variables = {name: _moved(value, directory) for name, value in variables.items()}
    if checkout:
        variables[workspace.CHECKOUT_VARIABLE] = checkout
    values = {
        "environment": lock.environment,
        "directory": directory,
        "digest": digest(lock)[:12],  # tells a shell that was activated before the directory changed
        "paths": paths,
        "wsl_driver": WSL_DRIVER_DIRECTORY,
        "variables": variables | workspace.ISOLATED,
        "defaults": workspace.cache_variables(lock.environment, "$HOME") | workspace.memory_variables(lock.environment),
    }
    files = {"bin/activate": fill("activate.sh", values), "bin/python": fill("python.sh", values), LOCK: dumps(lock)}
    return Installation(directory, (*(one for one in tools if isinstance(one, Archive)), *kept), files)


def _moved(text: str, directory: PurePosixPath) -> str:
    return _ROOT.sub(lambda root: str(directory / _ROOTS[root[0]]), text)
