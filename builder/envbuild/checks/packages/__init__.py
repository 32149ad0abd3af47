"""The checks of what was added to the frameworks: requirements, imports, binaries and GPU code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from envbuild.checks.inventory import Inventory
from envbuild.checks.packages import binaries, gpu_code, imports, requirements
from envbuild.checks.packages.selection import PackageSelection, select, with_needed_local
from envbuild.checks.packages.verdicts import PackageProblem, Verdicts, judge
from envbuild.checks.target import Target
from envbuild.model.expectations import Expectations
from envbuild.util.reporter import Reporter

__all__ = ["PackageChecks", "Verdicts", "check_packages", "check_packages_on_gpu"]


@dataclass(frozen=True)
class PackageChecks:
    """What was learnt of the added packages without a GPU."""

    selection: PackageSelection | None = None
    verdicts: Verdicts = Verdicts()  # noqa: RUF009  (it is frozen)
    need_gpu: tuple[str, ...] = ()
    """Those that could not be imported without one."""


def check_packages(
    target: Target,
    inventory: Inventory,
    expected: Expectations,
    *,
    stub: Sequence[str] | None,
    reporter: Reporter,
) -> PackageChecks:
    """Check every added package. `stub` is the frameworks' driver stub."""
    selection = select(target, inventory, expected.named)
    if not selection.packages:
        return PackageChecks()
    verdicts = requirements.check(selection)
    if inventory.system != "Linux":
        return PackageChecks(selection, verdicts + Verdicts.skipped("packages.import", inventory.why_unread))

    with reporter.step(f"Checking the added packages ({len(selection.packages)})"):
        attempts = imports.attempt_all(target, selection, stub=stub)
        found = binaries.read(target, selection, attempts.loaded)
    selection = with_needed_local(selection, [name for name, files in found.files.items() if files])
    problems = [_completed(problem, found) for problem in attempts.problems]
    verdicts += imports.summary(selection, attempts) + judge(selection, "import", problems)

    broken = {problem.package for problem in problems if problem.is_essential}
    verdicts += binaries.check(selection, found, passing_over=broken)
    verdicts += gpu_code.check(selection, found, expected.capabilities)
    return PackageChecks(selection, verdicts, attempts.need_gpu)


def check_packages_on_gpu(target: Target, packages: PackageChecks, device: str) -> Verdicts:
    """Import those that needed a GPU, now with the one that CUDA_VISIBLE_DEVICES calls `device`."""
    if not (packages.selection and packages.need_gpu):
        return Verdicts()
    selection = replace(packages.selection, packages=packages.need_gpu)
    attempts = imports.attempt_all(target, selection, device=device)
    return imports.summary(selection, attempts, "import-gpu") + judge(selection, "import-gpu", attempts.problems)


def _completed(problem: PackageProblem, found: binaries.Found) -> PackageProblem:
    """Add to a failed import what the loader knows of the binary at fault.

    An import stops at the first library that is missing, and one repair should bring them all.
    """
    fault = problem.faults[0]
    files = found.files.get(fault.raised_in or "", ())
    if fault.kind == "missing-library":
        lacking = [file.missing for file in files if fault.missing in file.missing]
        others = [name for name in min(lacking, key=len, default=()) if name != fault.missing]
        return replace(problem, faults=(fault, *(replace(fault, missing=name) for name in others)))
    if fault.kind == "undefined-symbol":
        linked = (name for file in files if fault.missing in file.undefined for name in file.links)
        return replace(problem, faults=(replace(fault, about=next(linked, None)),))
    return problem
