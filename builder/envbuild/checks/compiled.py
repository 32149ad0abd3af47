"""That a framework's own compiler, such as torch.compile, works."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec

from envbuild.checks.inventory import Inventory
from envbuild.checks.target import SCRIPTS, Target
from envbuild.checks.training import TOLERANCE, device_variables
from envbuild.frameworks import Compiler, profile, release_of
from envbuild.matrix.versions import numbers
from envbuild.model.environment import Framework
from envbuild.model.machine import Gpu
from envbuild.model.report import Check


@dataclass(frozen=True)
class CompileResult:
    """What came of using a compiler."""

    losses: tuple[float, ...] = ()
    expected: tuple[float, ...] = ()
    """The losses without the compiler."""
    compiler: str | None = None
    """The C++ compiler that built a library."""
    kernel: str | None = None
    """What compiled a kernel for the card."""
    untried: str | None = None
    """Why no kernel could be asked for."""
    misses_driver: bool = False
    """Whether the compiler overlooks a driver that is only on LD_LIBRARY_PATH."""
    missing_program: str | None = None
    unsupported: str | None = None
    """The framework's refusal of this Python."""
    error: str | None = None
    log: str = field(default="", repr=False)

    @property
    def fault(self) -> str | None:
        if self.missing_program:
            return f"there is no {self.missing_program}"
        if not self.losses:
            return self.unsupported or self.error or "no step ran"
        for found, expected in zip(self.losses, self.expected, strict=True):
            if not math.isclose(found, expected, rel_tol=TOLERANCE):
                return f"wrong numbers: a loss is {found:.4f}, and {expected:.4f} without it"
        return None


def check_without_gpu(
    target: Target,
    inventory: Inventory,
    backend: Framework,
    capabilities: Sequence[str] | None,
    *,
    in_image: bool,
) -> list[Check]:
    """Trace a step and try the compilers behind it. `capabilities` are the planned cards, or None for the CPU."""
    compiler = _compiler_of(backend)
    if not compiler:
        return []
    name = f"{backend.name}.compile"
    if inventory.system != "Linux":
        return [Check(name, "skipped", f"{compiler.title} is tried on Linux only")]

    card = capability = None
    if capabilities is not None:
        card = max(capabilities, key=numbers, default=compiler.supported_from)
        capability = card if numbers(card) >= numbers(compiler.oldest_gpu) else compiler.supported_from
    trial = _try(target, backend, capability=capability)
    if trial.error and capability not in (None, compiler.supported_from):  # the card may be at fault, not the image
        capability = compiler.supported_from
        trial = _try(target, backend, capability=capability)

    if trial.unsupported:
        cure = "If you use it, take an older Python with `--python`."
        return [Check(name, "skipped", trial.unsupported, f"{compiler.title} cannot run: {trial.unsupported}. {cure}")]
    if trial.fault:
        # In a directory, or on the user's own base, the C++ compiler is not of envbuild's choosing.
        is_ours = in_image and not (inventory.lock and inventory.lock.base)
        return [_faulty(name, compiler, trial, inventory, may_fail=is_ours)]
    if trial.untried:
        return [Check(name, "skipped", f"no kernel was compiled: {trial.untried}")]
    detail = f"{compiler.title} traced a step, and {trial.compiler} built a library"
    if trial.kernel:
        detail += f"; {trial.kernel} compiled a kernel for {capability}"
    if capability != card:
        warning = f"{compiler.title} cannot compile for capability {card}. Train without it on that card."
        return [Check(name, "skipped", f"{detail}, but cannot for {card}", warning)]
    if trial.misses_driver:
        cure = "`envbuild make --rebuild` fixes that." if inventory.lock else "An environment made by envbuild does."
        warning = f"{trial.kernel} does not find the driver on LD_LIBRARY_PATH, as it must under Apptainer and on GKE."
        return [Check(name, "passed", detail, f"{warning} {cure}")]
    return [Check(name, "passed", detail)]


def check_on_gpu(target: Target, inventory: Inventory, backend: Framework, device: str, card: Gpu) -> list[Check]:
    """Run compiled steps on the card."""
    compiler = _compiler_of(backend)
    if not compiler:
        return []
    name = f"{backend.name}.compile-gpu"
    capability = numbers(card.capability or compiler.supported_from)
    if capability < numbers(compiler.oldest_gpu):
        return [Check(name, "skipped", f"{compiler.title} needs capability {compiler.oldest_gpu}")]
    trial = _try(target, backend, device=device)
    if trial.fault and (cure := _cure_for_old_driver(trial, inventory)):
        warning = f"{compiler.title} fails, because the driver is older than the ptxas of Triton. {cure}"
        return [Check(name, "skipped", f"{compiler.title} does not work with this driver", warning)]
    if trial.fault:
        return [_faulty(name, compiler, trial, inventory, may_fail=capability >= numbers(compiler.supported_from))]
    detail = f"on the {card.name}, {len(trial.losses)} steps under {compiler.title} agree with those without it"
    return [Check(name, "passed", detail)]


def _cure_for_old_driver(trial: CompileResult, inventory: Inventory) -> str | None:
    """Return advice if a trial failed only because the environment has no ptxas that suits the driver and the GPU."""
    output = f"{trial.error}\n{trial.log}"
    if re.search(r"'sm_\d+a' is not defined", output):  # CUDA 11's ptxas, on a Hopper GPU
        return "Update the driver."
    files = inventory.lock.layers.get("cuda", ()) if inventory.lock else ()
    if "device kernel image is invalid" in output and not any("nvcc" in file.name for file in files):
        return "`envbuild lock --upgrade` adds an earlier ptxas." if inventory.lock else "Update the driver."
    return None


def _compiler_of(backend: Framework) -> Compiler | None:
    return profile(backend.name).compiler(release_of(backend.version))


def _try(
    target: Target, backend: Framework, *, capability: str | None = None, device: str | None = None
) -> CompileResult:
    arguments = {"framework": backend.name, "gpu": device is not None, "capability": capability}
    outcome = target.run_script(SCRIPTS / "compiled.py", arguments, variables=device_variables(backend, device))
    return replace(msgspec.convert(outcome.facts, CompileResult), error=outcome.error, log=outcome.log)


def _faulty(name: str, compiler: Compiler, trial: CompileResult, inventory: Inventory, *, may_fail: bool) -> Check:
    """A failure where the lock promises the compiler, and otherwise a warning."""
    lock, fault = inventory.lock, str(trial.fault).rstrip(".")
    lacks_compiler = lock and not lock.base and not any(file.name.startswith("g++") for file in lock.files)
    if lacks_compiler:
        cure = "The lock has no C++ compiler. To add one, run `envbuild lock --upgrade` or `envbuild make --rebuild`."
    elif trial.missing_program:
        cure = f"Install the system's {trial.missing_program}."
    else:
        cure = "An added package may have replaced one that it needs; if not, take another release of the framework."
    if lock and not lacks_compiler and may_fail:
        return Check(name, "failed", f"{compiler.title} does not work: {fault}. {cure}", log=trial.log)
    return Check(name, "skipped", f"{compiler.title} does not work here", f"{compiler.title} fails: {fault}. {cure}")
