"""Checks the packages that the user added to the frameworks: their requirements, imports, binaries and GPU code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from envbuild.checks.inventory import Inventory
from envbuild.checks.packages import binaries, imports, requirements
from envbuild.checks.packages.problems import PackageProblem, PartialReport, report_problems
from envbuild.checks.packages.selection import PackageSelection, select, with_required_local
from envbuild.checks.target import Target
from envbuild.model.expectations import Expectations
from envbuild.util.reporter import Reporter


@dataclass(frozen=True)
class PackageResults:
    """The results of checking the user's packages without a GPU."""

    selection: PackageSelection | None = None
    report: PartialReport = PartialReport()  # noqa: RUF009  (it is frozen)
    need_gpu: tuple[str, ...] = ()
    """The packages that cannot be imported without a GPU, and so are tried again if a GPU is available."""


def check_packages(
    target: Target,
    inventory: Inventory,
    expected: Expectations,
    *,
    stub: Sequence[str] | None,
    reporter: Reporter,
) -> PackageResults:
    """Check every package that the user added. `stub` lists the symbols for a stub NVIDIA driver, if one is needed."""
    selection = select(target, inventory, expected.required)
    if not selection.packages:
        return PackageResults()
    report = requirements.check(selection)
    if inventory.system != "Linux":
        return PackageResults(selection, report + PartialReport.skipped("packages.import", inventory.linux_only_reason))

    with reporter.step(f"Checking the added packages ({len(selection.packages)})"):
        imported = imports.attempt_all(target, selection, stub=stub)
        shared_objects = binaries.read(target, selection, imported.loaded)
    selection = with_required_local(selection, [name for name, files in shared_objects.files.items() if files])
    problems = [_with_link_details(problem, shared_objects) for problem in imported.problems]
    report += imports.summary(selection, imported) + report_problems(selection, "import", problems)

    broken = {problem.package for problem in problems if problem.is_essential}
    report += binaries.check_linking(selection, shared_objects, skip=broken)
    report += binaries.check_gpu_code(selection, shared_objects, expected.capabilities)
    return PackageResults(selection, report, imported.need_gpu)


def check_packages_on_gpu(target: Target, packages: PackageResults, device: str) -> PartialReport:
    """Import the packages that need a GPU, with CUDA_VISIBLE_DEVICES set to `device`."""
    if not (packages.selection and packages.need_gpu):
        return PartialReport()
    selection = replace(packages.selection, packages=packages.need_gpu)
    imported = imports.attempt_all(target, selection, device=device)
    step = "import-gpu"
    return imports.summary(selection, imported, step) + report_problems(selection, step, imported.problems)


def _with_link_details(problem: PackageProblem, shared_objects: binaries.SharedObjects) -> PackageProblem:
    """Add the dynamic loader's findings to a failed import's problem.

    An import stops at the first missing library, but a single repair should install all of the missing libraries.
    """
    fault = problem.faults[0]
    files = shared_objects.files.get(fault.raised_in or "", ())
    if fault.kind == "missing-library":
        missing = [file.missing for file in files if fault.missing in file.missing]
        others = [name for name in min(missing, key=len, default=()) if name != fault.missing]
        return replace(problem, faults=(fault, *(replace(fault, missing=name) for name in others)))
    if fault.kind == "undefined-symbol":
        linked = (name for file in files if fault.missing in file.undefined for name in file.links)
        return replace(problem, faults=(replace(fault, about=next(linked, None)),))
    return problem
