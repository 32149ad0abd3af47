"""Which checks a target gets, and the level that they earn.

There are two stages, `without_gpu` and then `with_gpu` or `no_gpu`, because an image gets a container for each.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from envbuild.checks import beside, compiled, nvcc
from envbuild.checks import gpus as cards
from envbuild.checks.inventory import Inventory, check_driver_stub, check_versions, take_inventory
from envbuild.checks.packages import PackageChecks, Verdicts, check_packages, check_packages_on_gpu
from envbuild.checks.packages.code import check_code
from envbuild.checks.planned import usable_gpus
from envbuild.checks.stack import BackendChecks, cpu_checks, examine, gpu_checks, gpu_path_checks
from envbuild.checks.target import Target
from envbuild.errors import BadInput
from envbuild.frameworks import importable, profile, titles
from envbuild.matrix import Matrix
from envbuild.matrix.versions import numbers
from envbuild.model.environment import Framework
from envbuild.model.expectations import AS_LOCKED, Expectations
from envbuild.model.lock import Lock
from envbuild.model.machine import VISIBLE, Gpu, Machine
from envbuild.model.report import Check, Level, Report
from envbuild.util.reporter import SILENT, Reporter

NO_GPU = "none is at hand"
NOT_TRIED = "it was not tried, since other checks failed"
REMAKE = "`envbuild make` with `--gpu` and no `--card` or `--driver` builds one for this machine."
_WHEN_FREE = "Verify again when `nvidia-smi` shows a card with room."


@dataclass(frozen=True)
class SuiteResults:
    """What the checks that need no GPU found."""

    inventory: Inventory
    checks: tuple[Check, ...]
    for_gpu: tuple[BackendChecks, ...]
    """The back ends that are meant to use a GPU."""
    warnings: tuple[str, ...]
    require_gpu: bool
    card: Gpu | None
    packages: PackageChecks
    compiling: tuple[str, ...]
    """The back ends whose own compiler may work on a GPU."""
    beside: tuple[BackendChecks, ...] = ()

    @property
    def ready_for_gpu(self) -> bool:
        return bool(self.for_gpu) and all(check.status != "failed" for check in self.checks)

    def candidates(self, present: Sequence[Gpu]) -> list[int]:
        """Which of a machine's cards it may train on: those like the one asked about, if there are any."""
        usable = [index for index, card in enumerate(present) if all(stack.serves(card) for stack in self.for_gpu)]
        return [index for index in usable if self.card and present[index].capability == self.card.capability] or usable


def verify_target(
    target: Target,
    *,
    matrix: Matrix,
    require_gpu: bool = False,
    card: Gpu | None = None,
    reporter: Reporter = SILENT,
    lock: Lock | None = None,
    expected: Expectations = AS_LOCKED,
) -> Report:
    """Verify an environment on this machine or over ssh, with whatever GPU its own driver shows.

    `lock` is the one that it was installed from, if any.
    """
    inventory = replace(take_inventory(target), lock=lock)
    at_hand, misfit = usable_gpus(Machine(inventory.cards), inventory.lock, matrix)
    findings = without_gpu(
        target,
        inventory,
        at_hand,
        matrix=matrix,
        card=card,
        require_gpu=require_gpu,
        reporter=reporter,
        expected=expected,
    )
    return no_gpu(findings, misfit, fix=REMAKE) if misfit else with_gpu(findings, target, inventory, reporter)


def without_gpu(
    target: Target,
    inventory: Inventory,
    at_hand: Sequence[Gpu],
    *,
    matrix: Matrix,
    card: Gpu | None,
    require_gpu: bool,
    reporter: Reporter,
    expected: Expectations = AS_LOCKED,
    in_image: bool = False,
    says_gpu: bool = False,
) -> SuiteResults:
    """Run every check that needs no GPU.

    `card` is the one that the user asks about. `says_gpu` is for an image that presents itself as a GPU image.
    """
    stacks = []
    for backend in _backends(target, inventory, matrix):
        with reporter.step(_step(backend, None)):
            stacks.append(examine(target, inventory, backend, matrix))
    checks = [check_versions(inventory), *(check for stack in stacks for check in cpu_checks(stack))]
    checks += _front_ends_without_backend(inventory, stacks)

    for_gpu = _meant_for_gpu(inventory, stacks, wanted=says_gpu or require_gpu or bool(card), at_hand=bool(at_hand))
    fitting = [local for local in at_hand if all(stack.serves(local) for stack in for_gpu)]
    subject = card or next(iter([*fitting, *at_hand]), None)
    expected = replace(expected, capabilities=_capabilities(expected, card, subject) if for_gpu else ())
    for stack in for_gpu:
        with reporter.step(f"Checking the GPU path of {stack.backend.name}"):
            checks += gpu_path_checks(target, inventory, stack, card=subject, matrix=matrix)
            if stack.cuda_build and (capability := _newest_served(stack, expected.capabilities)):
                checks += nvcc.check_convolution(target, stack.backend, capability)
    if for_gpu:
        checks += nvcc.check_nvcc(target, inventory.lock, expected.capabilities, in_image=in_image)
        checks.append(check_driver_stub(inventory, in_image=in_image))
    elif require_gpu or card:
        checks.append(Check("gpu", "failed", "this is a CPU environment, which cannot use a GPU"))

    compiling = []
    for stack in stacks:
        if stack.imports:
            planned = expected.capabilities if stack in for_gpu and stack.cuda_build else None
            found = compiled.check_without_gpu(target, inventory, stack.backend, planned, in_image=in_image)
            checks += found
            if not any(check.warning for check in found):
                compiling.append(stack.backend.name)

    found, secondary = beside.without_gpu(
        target, inventory, for_gpu=bool(for_gpu), card=subject, matrix=matrix, reporter=reporter
    )
    checks += found

    packages = PackageChecks()
    if stacks and all(stack.imports for stack in stacks):  # or each package would repeat the framework's fault
        stub = next((stack.stub for stack in stacks if stack.stub is not None), None)
        packages = check_packages(target, inventory, expected, stub=stub, reporter=reporter)
        of_code = check_code(target, inventory, expected.imports, stub=stub, reporter=reporter)
        packages = replace(packages, verdicts=packages.verdicts + of_code)
    checks += packages.verdicts.checks

    others = [] if inventory.lock else [stack for stack in stacks if stack not in for_gpu]
    warnings = [_cpu_only(stack) for stack in others if stack.cuda_build or at_hand or for_gpu]
    return SuiteResults(
        inventory,
        checks=tuple(checks),
        for_gpu=tuple(for_gpu),
        warnings=tuple(warnings),
        require_gpu=require_gpu,
        card=card,
        packages=packages,
        compiling=tuple(compiling),
        beside=secondary,
    )


def with_gpu(findings: SuiteResults, target: Target, inventory: Inventory, reporter: Reporter) -> Report:
    """Train on a card. `target` is the same environment where a GPU can be reached, and `inventory` is taken there."""
    if inventory.driver and inventory.driver.has_no_gpu and inventory.visible_devices is not None:
        return passed_over(findings, f"{VISIBLE} is {inventory.visible_devices!r}, which leaves no card")
    if inventory.driver and inventory.driver.error:
        reason = f"the NVIDIA driver shows no GPU: {inventory.driver.error}"
        return no_gpu(findings, reason, fix="`envbuild doctor` finds the cause.")
    if not inventory.cards:
        return no_gpu(findings, NO_GPU)
    if not findings.ready_for_gpu:
        return no_gpu(findings, NOT_TRIED)
    indexes = findings.candidates(inventory.cards)
    if not indexes:
        reason = f"the environment cannot use the {inventory.cards[0].name}"
        return no_gpu(findings, reason, fix=REMAKE)
    device = cards.freest(target, inventory, indexes)
    if device.is_busy:
        return passed_over(findings, device.why_busy, fix=_WHEN_FREE)

    card = device.card
    checks = [Check("gpu", "passed", f"{card.name}, capability {card.capability}")]
    for stack in findings.for_gpu:
        with reporter.step(_step(stack.backend, card)):
            checks += gpu_checks(target, stack, device.name, card, share=bool(findings.inventory.lock))
            if stack.backend.name in findings.compiling:
                checks += compiled.check_on_gpu(target, findings.inventory, stack.backend, device.name, card)
    checks += beside.with_gpu(target, findings.beside, device.name, card)
    if taken := cards.taken_meanwhile(target, inventory, device, checks):
        return passed_over(findings, taken.why_busy, fix=_WHEN_FREE)
    imports = check_packages_on_gpu(target, findings.packages, device.name)
    return _report(findings, [*checks, *imports.checks], "gpu", card=card.name, on_gpu=imports)


def passed_over(findings: SuiteResults, reason: str, *, fix: str | None = None) -> Report:
    """Conclude with no GPU for a reason that holds only for now."""
    return replace(no_gpu(findings, reason, fix=fix), awaits_gpu=findings.ready_for_gpu)


def no_gpu(findings: SuiteResults, reason: str, *, fix: str | None = None) -> Report:
    """Conclude with no GPU. `fix` is for one that is there but cannot be used, which the user must not overlook."""
    if not findings.for_gpu:
        return _report(findings, [], "cpu")
    warning = f"Nothing ran on a GPU: {reason.rstrip('.')}. {fix}" if fix else None
    if findings.require_gpu:
        return _report(findings, [Check("gpu", "failed", f"a GPU is required, but {reason}", warning)], "failed")
    if findings.inventory.system != "Linux":
        warning = warning or f"Little of the GPU path is proven: {findings.inventory.why_unread}."
    return _report(findings, [Check("gpu", "skipped", f"nothing ran on a GPU: {reason}", warning)], "gpu-ready")


def _step(backend: Framework, card: Gpu | None) -> str:
    known = profile(backend.name)
    if known.needs_gpu and not card:
        return f"Loading {backend.name}"
    return f"{'Training' if known.trains else 'Computing'} with {backend.name} on the {card.name if card else 'CPU'}"


def _meant_for_gpu(
    inventory: Inventory, stacks: list[BackendChecks], *, wanted: bool, at_hand: bool
) -> list[BackendChecks]:
    if inventory.lock:
        return stacks if inventory.planned else []
    # PyPI's TensorFlow is a CUDA build, and many install it with no CUDA at all, for a machine with no GPU.
    wanted = wanted or all(profile(stack.backend.name).needs_gpu for stack in stacks)
    capable = [stack for stack in stacks if stack.cuda_build and (wanted or at_hand or stack.may_have_libraries)]
    return capable or (stacks if wanted else [])


def _capabilities(expected: Expectations, asked: Gpu | None, subject: Gpu | None) -> tuple[str, ...]:
    """The cards that added code must serve: the one asked about, else those of the plan, else the one at hand."""
    if expected.capabilities and not asked:
        return expected.capabilities
    return (subject.capability,) if subject and subject.capability else ()


def _newest_served(stack: BackendChecks, planned: Sequence[str]) -> str | None:
    """The newest of the planned cards, or of all, that the stack's binaries serve. None if they could not be read."""
    if not stack.code:
        return None
    every = planned or [row.capability for row in stack.code.cards if row.runs == "native"]
    return max((one for one in every if stack.serves(Gpu(one, one))), key=numbers, default=None)


def _cpu_only(stack: BackendChecks) -> str:
    why = "none of the CUDA libraries that it needs is installed" if stack.cuda_build else "it is a CPU-only build"
    return f"{stack.backend.name} was verified for the CPU alone: {why}."


def _front_ends_without_backend(inventory: Inventory, stacks: list[BackendChecks]) -> list[Check]:
    backends = [stack.backend.name for stack in stacks]
    checks = []
    for framework in inventory.frameworks:
        known = profile(framework.name)
        if known.backend_variable and framework.backend not in backends:
            detail = f"its back end, {framework.backend}, is not installed. Set {known.backend_variable} to one that is"
            checks.append(Check(f"{framework.name}.import", "failed", detail))
    return checks


def _backends(target: Target, inventory: Inventory, matrix: Matrix) -> list[Framework]:
    """The frameworks to train with. It is an error if there is none, or one that envbuild cannot train."""
    if not inventory.lock:
        for name in sorted(matrix.frameworks.keys() & inventory.distributions.keys()):
            profile(name)  # raises for one that is in the matrix alone
    if not inventory.frameworks:
        raise BadInput(
            f"The Python of {target.name} ({target.python}) has none of {titles(importable().values())}. "
            "Name the environment's own Python with --interpreter PATH."
        )
    # A front end that is told its back end cannot do without one. Another runs alone where it has none.
    return [one for one in inventory.frameworks if not (one.backend or profile(one.name).backend_variable)]


def _report(
    findings: SuiteResults,
    last: Sequence[Check],
    earned: Level,
    *,
    card: str | None = None,
    on_gpu: Verdicts | None = None,
) -> Report:
    checks = (*findings.checks, *last)
    packages = findings.packages.verdicts + (on_gpu or Verdicts())
    of_checks = dict.fromkeys(check.warning for check in checks if check.warning)
    return Report(
        level="failed" if any(check.status == "failed" for check in checks) else earned,
        checks=checks,
        card=card,
        warnings=(*findings.warnings, *of_checks, *packages.warnings),
        faults=packages.faults,
        tolerated=packages.tolerated,
        python=findings.inventory.python,
        frameworks=findings.inventory.frameworks,
        gpu_code=tuple(stack.code for stack in findings.for_gpu if stack.code),
    )
