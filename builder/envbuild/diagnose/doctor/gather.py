"""Recording this machine's state. Nothing here changes it, but for one container that is removed again."""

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
from envbuild.runtime.engine.errors import Unusable
from envbuild.runtime.engine.location import is_remote
from envbuild.runtime.hardware import detect

_TOOLKIT = ("nvidia-container-runtime-hook", "nvidia-cdi-hook", "nvidia-ctk")
_GLIBC_IMAGES = ("debian", "ubuntu", "nvidia/cuda")
"""The toolkit brings nvidia-smi into any image that has glibc and a shell."""
_WINDOWS_HAS_AVX = 39  # PF_AVX_INSTRUCTIONS_AVAILABLE


def gather(image: str | None = None, root: Path = Path("/")) -> MachineState:
    """Record the machine's state, and start `image` with a GPU.

    Without one, a suitable local image is taken; none is pulled.
    """
    system, wsl = platform.system(), linux.wsl_version(root)
    cdi_files = cdi.gpu_files(root)
    state = MachineState(
        system=system,
        processor=platform.machine(),
        wsl=wsl,
        in_container=linux.in_container(root),
        kernel=linux.read_kernel(root) if system == "Linux" and not wsl else None,
        smi=detect(),
        toolkit=tuple(filter(shutil.which, _TOOLKIT)),
        cdi=tuple(cdi_files),
        cdi_versions=cdi_files,
        avx=_has_avx(root),
        free_bytes=_free("the store", Cache().root),
    )
    try:
        with connect() as client, engine_errors("describing itself"):
            info = describe(client)
            engine = _engine(client, info)
            if engine.kind in ("native", "snap"):
                state = replace(state, free_bytes=state.free_bytes | _free("images", images_directory(info)))
            if image:
                image_variables(client, image)
            # A card may be out of this process's sight and still within a remote engine's.
            if not state.smi.gpus and engine.kind != "remote":
                return replace(state, engine=engine)
            image = image or _local_image(client)
            return replace(state, engine=engine, trial=_try_gpu(client, image) if image else None)
    except Unusable as error:
        return replace(state, engine_problem=error.message, engine_cause=error.cause, engine_fix=error.fix)


def _has_avx(root: Path) -> bool | None:
    if sys.platform == "win32":
        # Older Windows 10 does not know the question, and answers no.
        return bool(ctypes.windll.kernel32.IsProcessorFeaturePresent(_WINDOWS_HAS_AVX)) or None
    return linux.has_avx(root)


def _free(purpose: str, directory: Path) -> dict[str, int]:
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
    said = io.BytesIO()
    try:
        with running(client, image, gpu=True) as container:
            container.execute("nvidia-smi -L", b"", stdout=said.write, stderr=said.write, deadline=60)
    except GpuNotAttached as refusal:
        return ContainerTrial(image, refused=refusal.reason)
    return ContainerTrial(image, output=said.getvalue().decode(errors="replace"))
