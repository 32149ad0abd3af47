"""Verifies an image: first in a container without a GPU, then in a second container with this machine's GPUs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import docker

from envbuild.checks import framework, levels
from envbuild.checks.command import check_image_command
from envbuild.checks.gpus import usable_gpus, visible_gpus_env
from envbuild.checks.inventory import take_inventory
from envbuild.checks.levels import SuiteResults, report_with_gpu_postponed, report_without_gpu
from envbuild.checks.packages.problems import PartialReport
from envbuild.checks.packages.project_imports import check_project_imports
from envbuild.checks.suite import check_on_gpu, check_without_gpu
from envbuild.checks.target import Target, open_image
from envbuild.frameworks import profile, release_of
from envbuild.image.render.workspace import PTX_CACHE_SIZE
from envbuild.matrix import Matrix
from envbuild.model.expectations import AS_LOCKED, CodeImport, Expectations
from envbuild.model.machine import Gpu, Machine
from envbuild.model.report import Report
from envbuild.project.readers.identity import identify_project
from envbuild.runtime.engine.container import GpuNotAttached, image_variables
from envbuild.runtime.engine.images import inspect
from envbuild.runtime.engine.launch import create_home_volume
from envbuild.util.reporter import SILENT, Reporter

PTX_VOLUME = "envbuild-ptx-cache"
"""The name prefix of the volumes that keep the GPU code which the driver compiles from PTX."""

_PTX_DIRECTORY = "/var/cache/envbuild-ptx"
_GPU_IMAGE_VARIABLES = ("NVIDIA_REQUIRE_CUDA", "NVIDIA_DRIVER_CAPABILITIES", "CUDA_VERSION")
_NO_DRIVER_FIX = "Make sure that NVIDIA_DRIVER_CAPABILITIES includes `compute`, then run `envbuild doctor`."


def verify_image(
    engine: docker.APIClient,
    image: str,
    *,
    matrix: Matrix,
    machine: Machine,
    directory: Path,
    require_gpu: bool = False,
    requested_gpu: Gpu | None = None,
    reporter: Reporter = SILENT,
    interpreter: str | None = None,
    expected: Expectations = AS_LOCKED,
) -> Report:
    """Run all checks on a local image and return the report.

    `requested_gpu` is a GPU model that the image must support, whether or not `machine` has one. `directory` is any
    directory of the user's project. It selects the project's own volume for caching compiled GPU code.
    """
    wants_gpu = is_gpu_image(image_variables(engine, image))
    with open_image(engine, image, interpreter=interpreter) as target:
        inventory = take_inventory(target, with_lock=interpreter is None)
        usable = usable_gpus(machine, inventory.lock, matrix)
        results = check_without_gpu(
            target,
            inventory,
            usable.gpus,
            matrix=matrix,
            requested_gpu=requested_gpu,
            require_gpu=require_gpu,
            reporter=reporter,
            expected=expected,
            command=check_image_command(target, inspect(engine, image).get("Config") or {}),
            in_image=True,
            is_gpu_image=wants_gpu,
        )
    if usable.incompatibility:
        return report_without_gpu(results, usable.incompatibility, fix=levels.REBUILD_FOR_THIS_MACHINE)
    if not results.is_ready_for_gpu:
        return report_without_gpu(results, levels.OTHER_CHECKS_FAILED if usable.gpus else levels.NO_GPU)
    if expected.gpus == "none" and usable.gpus:
        return report_with_gpu_postponed(results, "`--gpus none` or CUDA_VISIBLE_DEVICES hides every GPU")
    # With --require-gpu, ask the engine for a GPU even if this machine has none, since the engine may be remote.
    if usable.gpus or require_gpu:
        try:
            with _open_with_gpu(engine, image, results, interpreter, expected.gpus, directory) as target:
                inventory = take_inventory(target)
                if usable.gpus and not inventory.driver:
                    reason = f"a container that was given the {usable.gpus[0].name} has no libcuda.so.1"
                    return report_without_gpu(results, reason, fix=_NO_DRIVER_FIX)
                return check_on_gpu(results, target, inventory, reporter)
        except GpuNotAttached as error:
            if usable.gpus:
                reason = f"the container engine cannot attach the {usable.gpus[0].name}: {error.reason}"
                fix = levels.REBUILD_FOR_THIS_MACHINE if "unsatisfied condition" in error.reason else error.fix
                return report_without_gpu(results, reason, fix=fix)
    if machine.problem:
        return report_without_gpu(results, f"nvidia-smi fails: {machine.problem}", fix=levels.RUN_DOCTOR)
    return report_without_gpu(results, levels.NO_GPU)


def verify_imports(
    engine: docker.APIClient, image: str, imports: Sequence[CodeImport], matrix: Matrix, reporter: Reporter
) -> PartialReport:
    """Try a project's new imports in an image that has already passed verification, without repeating other checks."""
    with open_image(engine, image) as target:
        inventory = take_inventory(target, with_lock=True)
        backends = inventory.frameworks if inventory.locked_gpu_support else ()
        need_driver = [
            backend for backend in backends if profile(backend.name).links_driver(release_of(backend.version))
        ]
        stub = (
            framework.inspect_and_train_on_cpu(target, inventory, need_driver[0], matrix).stub if need_driver else None
        )
        return check_project_imports(target, inventory, imports, stub=stub, reporter=reporter)


def is_gpu_image(env: Mapping[str, str]) -> bool:
    """Return whether an image's environment variables show that it is meant for a GPU."""
    requests_gpus = env.get("NVIDIA_VISIBLE_DEVICES", "") not in ("", "void", "none")
    return requests_gpus or any(env.get(name) for name in _GPU_IMAGE_VARIABLES)


@contextmanager
def _open_with_gpu(
    engine: docker.APIClient,
    image: str,
    results: SuiteResults,
    interpreter: str | None,
    gpus: str | None,
    directory: Path,
) -> Iterator[Target]:
    """Start a container with the user's GPUs. An image built by envbuild also gets the project's PTX cache volume."""
    env = visible_gpus_env(gpus)
    volumes = {}
    if results.inventory.lock:
        # The cache holds executable code that the project's packages can modify, so each project has its own.
        project = identify_project(directory)
        create_home_volume(engine, volume := f"{PTX_VOLUME}-{project.key}", project.directory)
        volumes[volume] = _PTX_DIRECTORY
        env |= {"CUDA_CACHE_PATH": _PTX_DIRECTORY, **PTX_CACHE_SIZE}
    with open_image(engine, image, gpu=True, interpreter=interpreter, kept=volumes) as target:
        yield replace(target, env=env)
