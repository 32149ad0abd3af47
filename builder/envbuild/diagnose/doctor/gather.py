"""Records this machine's state for `doctor`. Nothing is changed, apart from one temporary container."""

import ctypes
import io
import platform
import shutil
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import docker

from envbuild.cache.content import Cache
from envbuild.diagnose.doctor import linux
from envbuild.diagnose.doctor.state import ContainerTrial, Engine, MachineState
from envbuild.model import labels
from envbuild.runtime.engine import cdi, images
from envbuild.runtime.engine.client import connect, describe, engine_errors, images_directory, is_rootless, program_of
from envbuild.runtime.engine.container import GpuNotAttached, image_variables, running
from envbuild.runtime.engine.errors import EngineUnusable
from envbuild.runtime.engine.location import is_remote
from envbuild.runtime.hardware import detect

_TOOLKIT = ("nvidia-container-runtime-hook", "nvidia-cdi-hook", "nvidia-ctk")
_GLIBC_IMAGES = ("debian", "ubuntu", "nvidia/cuda")
"""Images that are suitable for the GPU test.

The toolkit mounts nvidia-smi into any image that has glibc and a shell.
"""
_WINDOWS_HAS_AVX = 39  # PF_AVX_INSTRUCTIONS_AVAILABLE


def gather(image: str | None = None, root: Path = Path("/")) -> MachineState:
    """Record the machine's state, including whether `image` starts with a GPU.

    If `image` is None, a suitable local image is used. No image is ever pulled.
    """
    system, wsl = platform.system(), linux.wsl_version(root)
    cdi_files = cdi.gpu_files(root)
    state = MachineState(
        system=system,
        processor=platform.machine(),
        wsl=wsl,
        in_container=linux.in_container(root),
        kernel=linux.read_kernel(root, platform.machine()) if system == "Linux" and not wsl else None,
        smi=detect(),
        toolkit=tuple(filter(shutil.which, _TOOLKIT)),
        cdi=tuple(cdi_files),
        cdi_versions=cdi_files,
        avx=_has_avx(root),
        free_bytes=_free_space("the cache", Cache().root),
    )
    try:
        with connect() as client, engine_errors("describing itself"):
            info = describe(client)
            engine = _engine(client, info)
            if engine.kind in ("native", "snap"):
                state = replace(state, free_bytes=state.free_bytes | _free_space("images", images_directory(info)))
            if image:
                image_variables(client, image)
            # A remote engine may have a GPU even if this machine has none.
            if not state.smi.gpus and engine.kind != "remote":
                return replace(state, engine=engine)
            image = image or _local_image(client)
            return replace(state, engine=engine, trial=_try_gpu(client, image) if image else None)
    except EngineUnusable as error:
        return replace(state, engine_problem=error.message, engine_cause=error.cause, engine_fix=error.fix)


def _has_avx(root: Path) -> bool | None:
    if sys.platform == "win32":
        # Older Windows 10 does not know this feature number, and reports false.
        return bool(ctypes.windll.kernel32.IsProcessorFeaturePresent(_WINDOWS_HAS_AVX)) or None
    return linux.has_avx(root)


def _free_space(purpose: str, directory: Path) -> dict[str, int]:
    with suppress(OSError):
        return {f"{purpose} ({directory})": shutil.disk_usage(directory).free}
    return {}


def _engine(client: docker.APIClient, info: dict[str, Any]) -> Engine:
    local = not is_remote(client)
    kind: Literal["native", "desktop", "snap", "remote"] = "native" if local else "remote"
    if "Docker Desktop" in info.get("OperatingSystem", ""):
        kind = "desktop"
    elif local and info.get("DockerRootDir", "").startswith("/var/snap/"):
        kind = "snap"
    return Engine(
        info["ServerVersion"],
        kind,
        rootless=is_rootless(info),
        kernel=info.get("KernelVersion", ""),
        program=program_of(client),
    )


def _local_image(client: docker.APIClient) -> str | None:
    found = [image for name in _GLIBC_IMAGES for image in client.images(name)]
    found += client.images(filters={"label": labels.NAME})
    return next((tag for image in found for tag in images.tags_of(image)), None)


def _try_gpu(client: docker.APIClient, image: str) -> ContainerTrial:
    output = io.BytesIO()
    try:
        with running(client, image, gpu=True) as container:
            container.execute("nvidia-smi -L", b"", stdout=output.write, stderr=output.write, deadline=60)
    except GpuNotAttached as error:
        return ContainerTrial(image, refused=error.reason)
    return ContainerTrial(image, output=output.getvalue().decode(errors="replace"))
