"""Secondary frameworks beside a primary one, in an environment that has no lock. What fails there is a warning."""

from collections.abc import Iterable
from dataclasses import replace

from envbuild.checks.inventory import Inventory
from envbuild.checks.stack import BackendChecks, cpu_checks, examine, gpu_checks, gpu_path_checks
from envbuild.checks.target import Target
from envbuild.matrix import Matrix
from envbuild.model.machine import Gpu
from envbuild.model.report import Check
from envbuild.util.reporter import Reporter


def without_gpu(
    target: Target, inventory: Inventory, *, for_gpu: bool, card: Gpu | None, matrix: Matrix, reporter: Reporter
) -> tuple[list[Check], tuple[BackendChecks, ...]]:
    """Return their checks, and those of them that are fit to be tried on a GPU."""
    checks, sound = [], []
    for backend in (framework for framework in inventory.secondary if not framework.backend):
        with reporter.step(f"Checking {backend.name}"):
            stack = examine(target, inventory, backend, matrix)
            found = list(cpu_checks(stack))
            if for_gpu and stack.cuda_build:
                found += gpu_path_checks(target, inventory, stack, card=card, matrix=matrix)
                sound += [stack] if all(check.status != "failed" for check in found) else []
        checks += found
    return _as_warnings(checks), tuple(sound)


def with_gpu(target: Target, stacks: Iterable[BackendChecks], device: str, card: Gpu) -> list[Check]:
    return _as_warnings(check for stack in stacks for check in gpu_checks(target, stack, device, card, share=False))


def _as_warnings(checks: Iterable[Check]) -> list[Check]:
    def warning(check: Check) -> Check:
        text = f"{check.name} fails, which matters if you use it: {check.detail.rstrip('.')}."
        return replace(check, status="skipped", detail="it does not work here", warning=text)

    return [warning(check) if check.status == "failed" else check for check in checks]
