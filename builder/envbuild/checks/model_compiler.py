"""Checks that a framework's model compiler, such as torch.compile, works."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec

from envbuild.checks.inventory import Inventory
from envbuild.checks.target import SCRIPTS, Target
from envbuild.checks.training import TOLERANCE, device_env
from envbuild.frameworks import Compiler, profile, release_of
from envbuild.matrix.versions import numbers
from envbuild.model.environment import Framework
from envbuild.model.machine import Gpu
from envbuild.model.report import Check

_UPDATE_DRIVER = "Update the NVIDIA driver."


@dataclass(frozen=True)
class CompileResult:
    """The result of running a few training steps through a model compiler."""

    losses: tuple[float, ...] = ()
    expected: tuple[float, ...] = ()
    """The losses of the same training steps without the model compiler."""
    compiler: str | None = None
    """The name of the C++ compiler that built the test library."""
    kernel: str | None = None
    """The name and version of the tool that compiled the test GPU kernel, such as Triton 3.0.0."""
    untried: str | None = None
    """The reason why compiling a GPU kernel could not be attempted."""
    misses_driver: bool = False
    """Whether the kernel compiler fails to find an NVIDIA driver library that is only on LD_LIBRARY_PATH."""
    missing_program: str | None = None
    unsupported: str | None = None
    """The framework's error message, if its model compiler does not support this version of Python."""
    error: str | None = None
    log: str = field(default="", repr=False)

    @property
    def problem(self) -> str | None:
        if self.missing_program:
            return f"{self.missing_program} is not installed"
        if not self.losses:
            return self.unsupported or self.error or "no training step ran"
        for found, expected in zip(self.losses, self.expected, strict=True):
            if not math.isclose(found, expected, rel_tol=TOLERANCE):
                return f"wrong numbers: a loss is {found:.4f} with compilation, but {expected:.4f} without"
        return None


def check_without_gpu(
    target: Target, inventory: Inventory, framework: Framework, capabilities: Sequence[str] | None, *, in_image: bool
) -> list[Check]:
    """Trace a training step with the framework's model compiler, and test the C++ and GPU compilers that it calls.

    `capabilities` lists the compute capabilities of the planned GPUs. It is None for a CPU environment.
    """
    compiler = _compiler_of(framework)
    if not compiler:
        return []
    name, title = f"{framework.name}.compile", compiler.title
    if inventory.system != "Linux":
        return [Check(name, "skipped", f"{title} is checked only on Linux")]

    wanted = capability = None
    if capabilities is not None:
        wanted = max(capabilities, key=numbers, default=compiler.supported_from)
        capability = wanted if numbers(wanted) >= numbers(compiler.oldest_gpu) else compiler.supported_from
    result = _compile(target, framework, capability=capability)
    if result.error and capability not in (None, compiler.supported_from):
        capability = compiler.supported_from  # the cause may be the GPU model rather than the image
        result = _compile(target, framework, capability=capability)

    if result.unsupported:
        warning = (
            f"{title} cannot run: {result.unsupported}. If you use {title}, choose an older Python with `--python`."
        )
        return [Check(name, "skipped", result.unsupported, warning)]
    if result.problem:
        # Outside an image, or on the user's own base image, envbuild does not control the C++ compiler.
        has_our_compiler = in_image and not (inventory.lock and inventory.lock.base)
        return [_failure_or_warning(name, compiler, result, inventory, may_fail=has_our_compiler)]
    if result.untried:
        return [Check(name, "skipped", f"no GPU kernel was compiled: {result.untried}")]
    detail = f"{title} traced a training step, and {result.compiler} built a test library"
    if result.kernel:
        detail += f"; {result.kernel} compiled a kernel for compute capability {capability}"
    if capability != wanted:
        warning = f"{title} cannot compile for compute capability {wanted}. Train without {title} on that GPU."
        return [Check(name, "skipped", f"{detail}, but cannot compile for {wanted}", warning)]
    if result.misses_driver:
        problem = f"{result.kernel} does not find the NVIDIA driver on LD_LIBRARY_PATH"
        fix = (
            "Run `envbuild make --rebuild` to fix this." if inventory.lock else "envbuild's own environments fix this."
        )
        return [Check(name, "passed", detail, f"{problem}, so {title} will fail under Apptainer and on GKE. {fix}")]
    return [Check(name, "passed", detail)]


def check_on_gpu(target: Target, inventory: Inventory, framework: Framework, device: str, gpu: Gpu) -> list[Check]:
    """Run compiled training steps on a GPU, and compare their losses with those of uncompiled steps."""
    compiler = _compiler_of(framework)
    if not compiler:
        return []
    name, title = f"{framework.name}.compile-gpu", compiler.title
    capability = numbers(gpu.capability or compiler.supported_from)
    if capability < numbers(compiler.oldest_gpu):
        return [Check(name, "skipped", f"{title} needs a GPU of compute capability {compiler.oldest_gpu} or later")]
    result = _compile(target, framework, device=device)
    if result.problem and (fix := _old_driver_fix(result, inventory)):
        warning = f"{title} fails because the NVIDIA driver is older than Triton's ptxas. {fix}"
        return [Check(name, "skipped", f"{title} does not work with this NVIDIA driver", warning)]
    if result.problem:
        is_supported = capability >= numbers(compiler.supported_from)
        return [_failure_or_warning(name, compiler, result, inventory, may_fail=is_supported)]
    detail = f"on the {gpu.name}, {len(result.losses)} training steps give the same losses with and without {title}"
    return [Check(name, "passed", detail)]


def _compiler_of(framework: Framework) -> Compiler | None:
    return profile(framework.name).compiler(release_of(framework.version))


def _compile(
    target: Target, framework: Framework, *, capability: str | None = None, device: str | None = None
) -> CompileResult:
    arguments = {"framework": framework.name, "gpu": device is not None, "capability": capability}
    result = target.run_script(SCRIPTS / "model_compiler.py", arguments, env=device_env(framework, device))
    return replace(msgspec.convert(result.facts, CompileResult), error=result.error, log=result.log)


def _old_driver_fix(result: CompileResult, inventory: Inventory) -> str | None:
    """Return advice if compilation failed only because no ptxas in the environment suits both the driver and GPU."""
    output = f"{result.error}\n{result.log}"
    if re.search(r"'sm_\d+a' is not defined", output):  # CUDA 11's ptxas, on a Hopper GPU
        return _UPDATE_DRIVER
    files = inventory.lock.layers.get("cuda", ()) if inventory.lock else ()
    if "device kernel image is invalid" in output and not any("nvcc" in file.name for file in files):
        return "Run `envbuild lock --upgrade` to add an older ptxas." if inventory.lock else _UPDATE_DRIVER
    return None


def _failure_or_warning(
    name: str, compiler: Compiler, result: CompileResult, inventory: Inventory, *, may_fail: bool
) -> Check:
    """Return a failed check if the lock should provide a working model compiler, and otherwise a warning."""
    lock, title, problem = inventory.lock, compiler.title, str(result.problem).rstrip(".")
    lacks_compiler = lock and not lock.base and not any(file.name.startswith("g++") for file in lock.files)
    if lacks_compiler:
        fix = "The lock has no C++ compiler. To add one, run `envbuild lock --upgrade` or `envbuild make --rebuild`."
    elif result.missing_program:
        fix = f"Install {result.missing_program} with the system's package manager."
    else:
        fix = "Check whether one of your packages replaced a dependency of the framework, or try another release."
    if lock and not lacks_compiler and may_fail:
        return Check(name, "failed", f"{title} does not work: {problem}. {fix}", log=result.log)
    return Check(name, "skipped", f"{title} does not work in this environment", f"{title} fails: {problem}. {fix}")
