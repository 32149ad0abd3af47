"""Secondary frameworks beside a primary one, in an environment that has no lock. What fails there is a warning."""

from collections.abc import Iterable
from dataclasses import replace

from builder.events import Reporter
from builder.matrix import Matrix
from builder.model.machine import Card
from builder.model.report import Check
from builder.verify.inventory import Inventory
from builder.verify.stack import Stack, cpu_checks, examine, gpu_checks, gpu_path_checks
from builder.verify.target import Target


def without_gpu(
    target: Target, inventory: Inventory, *, for_gpu: bool, card: Card | None, matrix: Matrix, reporter: Reporter
) -> tuple[list[Check], tuple[Stack, ...]]:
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


def with_gpu(target: Target, stacks: Iterable[Stack], device: str, card: Card) -> list[Check]:
    return _as_warnings(check for stack in stacks for check in gpu_checks(target, stack, device, card, share=False))


def _as_warnings(checks: Iterable[Check]) -> list[Check]:
    def warning(check: Check) -> Check:
        text = f"{check.name} fails, which matters if you use it: {check.detail.rstrip('.')}."
        return replace(check, status="skipped", detail="it does not work here", warning=text)

    return [warning(check) if check.status == "failed" else check for check in checks]
