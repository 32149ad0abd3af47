"""Runs the checks in order.

Verification has two stages, because an image gets a separate container for each. `check_without_gpu` runs everything
that needs no GPU. `check_on_gpu` then trains on a GPU, if one can be used. The `levels` module builds the report.
"""

from collections.abc import Sequence
from dataclasses import replace

from envbuild.checks import cuda_compilers, framework, gpus, levels, model_compiler
from envbuild.checks.command import NO_COMMAND, CommandChecks
from envbuild.checks.framework import BackendResults
from envbuild.checks.inventory import Inventory, take_inventory
from envbuild.checks.levels import SuiteResults, report_with_gpu, report_with_gpu_postponed, report_without_gpu
from envbuild.checks.libraries import check_driver_stub
from envbuild.checks.packages import PackageResults, check_packages, check_packages_on_gpu
from envbuild.checks.packages.problems import PartialReport
from envbuild.checks.packages.project_imports import check_project_imports
from envbuild.checks.target import Target
from envbuild.checks.versions import check_versions
from envbuild.errors import BadInput
from envbuild.frameworks import importable, profile, require_profile, titles
from envbuild.matrix import Matrix
from envbuild.model.environment import Framework
from envbuild.model.expectations import AS_LOCKED, Expectations
from envbuild.model.lock import Lock
from envbuild.model.machine import VISIBLE, Gpu, Machine
from envbuild.model.report import Check, Report
from envbuild.util.reporter import SILENT, Reporter

_RETRY_WHEN_FREE = "Verify again when `nvidia-smi` shows a GPU with free memory."


def verify_target(
    target: Target,
    *,
    matrix: Matrix,
    require_gpu: bool = False,
    requested_gpu: Gpu | None = None,
    reporter: Reporter = SILENT,
    lock: Lock | None = None,
    expected: Expectations = AS_LOCKED,
) -> Report:
    """Verify a Python environment on this machine or over ssh, using any GPU that the driver there reports.

    `requested_gpu` is a GPU model that the environment must support. `lock` is the lock that the environment was
    installed from, if any.
    """
    inventory = replace(take_inventory(target), lock=lock)
    usable = gpus.usable_gpus(Machine(inventory.gpus), lock, matrix)
    results = check_without_gpu(
        target,
        inventory,
        usable.gpus,
        matrix=matrix,
        requested_gpu=requested_gpu,
        require_gpu=require_gpu,
        reporter=reporter,
        expected=expected,
    )
    if usable.incompatibility:
        return report_without_gpu(results, usable.incompatibility, fix=levels.REBUILD_FOR_THIS_MACHINE)
    return check_on_gpu(results, target, inventory, reporter)


def check_without_gpu(
    target: Target,
    inventory: Inventory,
    available_gpus: Sequence[Gpu],
    *,
    matrix: Matrix,
    requested_gpu: Gpu | None,
    require_gpu: bool,
    reporter: Reporter,
    expected: Expectations = AS_LOCKED,
    command: CommandChecks = NO_COMMAND,
    in_image: bool = False,
    is_gpu_image: bool = False,
) -> SuiteResults:
    """Run every check that needs no GPU.

    `command` holds the results of checking the image's command, whose imports are tried here. `is_gpu_image` means that
    the image's environment variables ask for a GPU.
    """
    # 1. Compare the installed versions with the lock, then import each framework and train on the CPU.
    backends = []
    for installed in _backends_to_check(target, inventory, matrix):
        with reporter.step(_step_title(installed, None)):
            backends.append(framework.inspect_and_train_on_cpu(target, inventory, installed, matrix))
    checks = [check_versions(inventory), *(check for backend in backends for check in framework.cpu_checks(backend))]
    checks += framework.check_front_ends(inventory, backends)

    # 2. If the environment is meant for a GPU, check its CUDA libraries, GPU code and CUDA compilers.
    wants_gpu = is_gpu_image or require_gpu or bool(requested_gpu)
    gpu_backends = _gpu_backends(inventory, backends, wants_gpu=wants_gpu, has_gpu=bool(available_gpus))
    supported = [gpu for gpu in available_gpus if all(backend.supports(gpu) for backend in gpu_backends)]
    gpu = requested_gpu or next(iter([*supported, *available_gpus]), None)
    capabilities = _required_capabilities(expected, requested_gpu, gpu) if gpu_backends else ()
    for backend in gpu_backends:
        with reporter.step(f"Checking the GPU support of {backend.name}"):
            checks += framework.gpu_support_checks(target, inventory, backend, gpu=gpu, matrix=matrix)
            if backend.is_cuda_build and (capability := backend.newest_supported(capabilities)):
                checks += cuda_compilers.check_convolution(target, backend.framework, capability)
    if gpu_backends:
        checks += cuda_compilers.check_nvcc(target, inventory.lock, capabilities, in_image=in_image)
        checks.append(check_driver_stub(inventory, in_image=in_image))
    elif require_gpu or requested_gpu:
        checks.append(Check("gpu", "failed", "this is a CPU environment, which cannot use a GPU"))

    # 3. Test model compilers, such as torch.compile.
    with_model_compiler = []
    for backend in (backend for backend in backends if backend.is_importable):
        compile_for = capabilities if backend in gpu_backends and backend.is_cuda_build else None
        compiled = model_compiler.check_without_gpu(
            target, inventory, backend.framework, compile_for, in_image=in_image
        )
        checks += compiled
        if not any(check.warning for check in compiled):
            with_model_compiler.append(backend.name)

    # 4. Check any secondary frameworks, whose failures are only warnings.
    secondary = framework.check_secondary(
        target, inventory, for_gpu=bool(gpu_backends), gpu=gpu, matrix=matrix, reporter=reporter
    )

    # 5. Check the user's packages, and the imports of the project's code and command.
    expected = replace(expected, capabilities=capabilities, imports=(*expected.imports, *command.imports))
    packages = _check_packages_and_imports(target, inventory, backends, expected, reporter)

    cpu_backends = [] if inventory.lock else [backend for backend in backends if backend not in gpu_backends]
    may_expect_gpu = bool(available_gpus or gpu_backends)
    return SuiteResults(
        inventory=inventory,
        checks=(*checks, *secondary.checks, *packages.report.checks, *command.checks),
        warnings=tuple(_cpu_only_warning(cpu) for cpu in cpu_backends if cpu.is_cuda_build or may_expect_gpu),
        packages=packages,
        gpu_backends=tuple(gpu_backends),
        secondary_gpu_backends=secondary.gpu_backends,
        with_model_compiler=tuple(with_model_compiler),
        require_gpu=require_gpu,
        requested_gpu=requested_gpu,
    )


def check_on_gpu(results: SuiteResults, target: Target, inventory: Inventory, reporter: Reporter) -> Report:
    """Train on a GPU if one can be used, and return the final report.

    `target` is the same environment as in the first stage, now with access to the GPUs. `inventory` describes `target`.
    """
    driver = inventory.driver
    if driver and driver.has_no_gpu and inventory.visible_devices is not None:
        return report_with_gpu_postponed(results, f"{VISIBLE} is {inventory.visible_devices!r}, which hides every GPU")
    if driver and driver.error:
        return report_without_gpu(results, f"the NVIDIA driver shows no GPU: {driver.error}", fix=levels.RUN_DOCTOR)
    if not inventory.gpus:
        return report_without_gpu(results, levels.NO_GPU)
    if not results.is_ready_for_gpu:
        return report_without_gpu(results, levels.OTHER_CHECKS_FAILED)
    indexes = _candidate_gpus(results, inventory.gpus)
    if not indexes:
        reason = f"the environment cannot use the {inventory.gpus[0].name}"
        return report_without_gpu(results, reason, fix=levels.REBUILD_FOR_THIS_MACHINE)
    chosen = gpus.least_busy(target, inventory, indexes)
    if chosen.is_busy:
        return report_with_gpu_postponed(results, chosen.busy_reason, fix=_RETRY_WHEN_FREE)

    gpu, device = chosen.gpu, chosen.device
    checks = [Check("gpu", "passed", f"{gpu.name}, compute capability {gpu.capability}")]
    for backend in results.gpu_backends:
        with reporter.step(_step_title(backend.framework, gpu)):
            checks += framework.gpu_checks(target, backend, device, gpu, share_memory=bool(results.inventory.lock))
            if backend.name in results.with_model_compiler:
                checks += model_compiler.check_on_gpu(target, results.inventory, backend.framework, device, gpu)
    checks += framework.check_secondary_on_gpu(target, results.secondary_gpu_backends, device, gpu)
    if busy_reason := gpus.why_busy_now(target, inventory, chosen, checks):
        return report_with_gpu_postponed(results, busy_reason, fix=_RETRY_WHEN_FREE)
    imports = check_packages_on_gpu(target, results.packages, device)
    return report_with_gpu(results, gpu, PartialReport(tuple(checks)) + imports)


def _backends_to_check(target: Target, inventory: Inventory, matrix: Matrix) -> list[Framework]:
    """Return the frameworks that are not front ends. Raise `BadInput` if none is installed or one is unsupported."""
    if not inventory.lock:
        for name in sorted(matrix.frameworks.keys() & inventory.distributions.keys()):
            require_profile(name)
    if not inventory.frameworks:
        raise BadInput(
            f"The Python of {target.name} ({target.python}) has none of {titles(importable().values())} installed. "
            "If the environment uses another Python, pass its path with --interpreter PATH."
        )
    # Keras, which has a variable to select its back end, cannot run without one. Chainer can run alone.
    return [found for found in inventory.frameworks if not (found.backend or profile(found.name).backend_variable)]


def _gpu_backends(
    inventory: Inventory, backends: list[BackendResults], *, wants_gpu: bool, has_gpu: bool
) -> list[BackendResults]:
    """Return the frameworks that are expected to use a GPU. A lock decides this; without a lock, it is inferred."""
    if inventory.lock:
        return backends if inventory.locked_gpu_support else []
    # Being a CUDA build is not enough: PyPI's TensorFlow is one, and is often installed without CUDA for CPU use.
    wants_gpu = wants_gpu or all(profile(backend.name).needs_gpu for backend in backends)
    capable = [
        backend
        for backend in backends
        if backend.is_cuda_build and (wants_gpu or has_gpu or backend.may_have_cuda_libraries)
    ]
    return capable or (backends if wants_gpu else [])


def _required_capabilities(expected: Expectations, requested_gpu: Gpu | None, gpu: Gpu | None) -> tuple[str, ...]:
    """Return the compute capabilities to check: the requested GPU's, else the plan's, else the available GPU's."""
    if expected.capabilities and not requested_gpu:
        return expected.capabilities
    return (gpu.capability,) if gpu and gpu.capability else ()


def _check_packages_and_imports(
    target: Target, inventory: Inventory, backends: list[BackendResults], expected: Expectations, reporter: Reporter
) -> PackageResults:
    if not (backends and all(backend.is_importable for backend in backends)):
        return PackageResults()  # every package that imports the broken framework would repeat its error
    stub = next((backend.stub for backend in backends if backend.stub is not None), None)
    packages = check_packages(target, inventory, expected, stub=stub, reporter=reporter)
    imports = check_project_imports(target, inventory, expected.imports, stub=stub, reporter=reporter)
    return replace(packages, report=packages.report + imports)


def _candidate_gpus(results: SuiteResults, present: Sequence[Gpu]) -> list[int]:
    """Return the indexes of the GPUs that every framework supports, preferring those like the requested GPU."""
    usable = [i for i, gpu in enumerate(present) if all(backend.supports(gpu) for backend in results.gpu_backends)]
    requested = results.requested_gpu
    return [i for i in usable if requested and present[i].capability == requested.capability] or usable


def _step_title(backend: Framework, gpu: Gpu | None) -> str:
    traits = profile(backend.name)
    if traits.needs_gpu and not gpu:
        return f"Loading {backend.name}"
    return f"{'Training' if traits.trains else 'Computing'} with {backend.name} on the {gpu.name if gpu else 'CPU'}"


def _cpu_only_warning(backend: BackendResults) -> str:
    why = "none of the CUDA libraries that it needs is installed" if backend.is_cuda_build else "it is a CPU-only build"
    return f"{backend.name} was verified only for the CPU, because {why}."
