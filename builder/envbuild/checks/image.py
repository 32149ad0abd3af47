"""Verifying an image: first in a container with no GPU, then in one with this machine's, if it can be of use."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import docker

from envbuild.checks.command import check_image_command
from envbuild.checks.gpus import visible_variables
from envbuild.checks.inventory import take_inventory
from envbuild.checks.planned import usable_gpus
from envbuild.checks.suite import NO_GPU, NOT_TRIED, REMAKE, SuiteResults, no_gpu, passed_over, with_gpu, without_gpu
from envbuild.checks.target import Target, open_image
from envbuild.image.render.workspace import PTX_CACHE_SIZE
from envbuild.matrix import Matrix
from envbuild.model.expectations import AS_LOCKED, Expectations
from envbuild.model.machine import Gpu, Machine
from envbuild.model.report import Report
from envbuild.project.readers.identity import identify_project
from envbuild.runtime.engine.container import GpuNotAttached, image_variables
from envbuild.runtime.engine.images import inspect
from envbuild.runtime.engine.launch import keep_home
from envbuild.util.reporter import SILENT, Reporter

_GPU_IMAGE_VARIABLES = ("NVIDIA_REQUIRE_CUDA", "NVIDIA_DRIVER_CAPABILITIES", "CUDA_VERSION")
PTX_VOLUME = "envbuild-ptx-cache"

_PTX_DIRECTORY = "/var/cache/envbuild-ptx"
_NO_DRIVER = "NVIDIA_DRIVER_CAPABILITIES must include `compute`. `envbuild doctor` checks the rest."


def verify_image(
    engine: docker.APIClient,
    image: str,
    *,
    matrix: Matrix,
    machine: Machine,
    require_gpu: bool = False,
    card: Gpu | None = None,
    reporter: Reporter = SILENT,
    interpreter: str | None = None,
    expected: Expectations = AS_LOCKED,
) -> Report:
    """Verify a local image. `card` is one that the image must serve; it need not be in `machine`."""
    says_gpu = is_gpu_image(image_variables(engine, image))
    with open_image(engine, image, interpreter=interpreter) as target:
        inventory = take_inventory(target, with_lock=interpreter is None)
        at_hand, misfit = usable_gpus(machine, inventory.lock, matrix)
        command = check_image_command(target, inspect(engine, image).get("Config") or {})
        findings = without_gpu(
            target,
            inventory,
            at_hand,
            matrix=matrix,
            card=card,
            require_gpu=require_gpu,
            reporter=reporter,
            expected=replace(expected, imports=(*expected.imports, *command.imports)),
            in_image=True,
            says_gpu=says_gpu,
        )
        findings = replace(findings, checks=(*findings.checks, *command.checks))
    if misfit:
        return no_gpu(findings, misfit, fix=REMAKE)
    if not findings.ready_for_gpu:
        return no_gpu(findings, NOT_TRIED if at_hand else NO_GPU)
    if expected.gpus == "none" and at_hand:
        return passed_over(findings, "no card was asked for")
    # With --require-gpu the engine is asked anyway: it may be on another machine.
    if at_hand or require_gpu:
        try:
            with _open_with_gpu(engine, image, findings, interpreter, expected.gpus) as target:
                inventory = take_inventory(target)
                if at_hand and not inventory.driver:
                    reason = f"a container that was given the {at_hand[0].name} has no libcuda.so.1"
                    return no_gpu(findings, reason, fix=_NO_DRIVER)
                return with_gpu(findings, target, inventory, reporter)
        except GpuNotAttached as error:
            if at_hand:
                reason = f"the engine cannot give a container the {at_hand[0].name}: {error.reason}"
                return no_gpu(findings, reason, fix=REMAKE if "unsatisfied condition" in error.reason else error.fix)
    if machine.problem:
        return no_gpu(findings, f"nvidia-smi fails: {machine.problem}", fix="`envbuild doctor` finds the cause.")
    return no_gpu(findings, NO_GPU)


def is_gpu_image(variables: Mapping[str, str]) -> bool:
    """Whether an image with these variables presents itself as a GPU image."""
    asks_for_cards = variables.get("NVIDIA_VISIBLE_DEVICES", "") not in ("", "void", "none")
    return asks_for_cards or any(variables.get(name) for name in _GPU_IMAGE_VARIABLES)


@contextmanager
def _open_with_gpu(
    engine: docker.APIClient, image: str, findings: SuiteResults, interpreter: str | None, gpus: str | None
) -> Iterator[Target]:
    """A container whose scripts see the user's cards. For our own images, what the driver compiles from PTX lasts."""
    variables = visible_variables(gpus)
    kept = {}
    if findings.inventory.lock:
        project = identify_project(Path())  # the cache holds code, and the project's packages can write to it
        keep_home(engine, volume := f"{PTX_VOLUME}-{project.key}", project.directory)
        kept[volume] = _PTX_DIRECTORY
        variables |= {"CUDA_CACHE_PATH": _PTX_DIRECTORY, **PTX_CACHE_SIZE}
    with open_image(engine, image, gpu=True, interpreter=interpreter, kept=kept) as target:
        yield replace(target, variables=variables)
