"""Checks that each of the user's packages can be imported, in a separate process for each package."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from envbuild.checks.packages.import_errors import ImportAttempt, MissingResource, diagnose_import, is_broken_in_itself
from envbuild.checks.packages.problems import PackageProblem, PartialReport
from envbuild.checks.packages.selection import PackageSelection, local_packages
from envbuild.checks.target import SCRIPTS, Target
from envbuild.checks.training import device_env
from envbuild.frameworks import profile
from envbuild.model.report import Check, PackageFault

DEADLINE = 180.0
"""The number of seconds allowed for importing one package."""
BUDGET = 900.0
"""The number of seconds allowed for importing all packages."""
_TRACEBACK_LINE = re.compile(r'File "/(?:[^"]*/site-packages|work)/([^"]+)", line (\d+)')


@dataclass
class ImportResults:
    """The selected packages, grouped by the outcome of importing them."""

    imported: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The modules of each package that was imported successfully."""
    without_modules: list[str] = field(default_factory=list)
    needs: dict[str, MissingResource] = field(default_factory=dict)
    problems: list[PackageProblem] = field(default_factory=list)
    unreached: list[str] = field(default_factory=list)
    """The packages that were not tried, because time ran out or the script stopped early."""
    unreached_reason: str = ""
    loaded: list[str] = field(default_factory=list)
    """The paths of the shared objects that any of the imports loaded."""

    @property
    def need_gpu(self) -> tuple[str, ...]:
        return tuple(name for name, resource in self.needs.items() if resource == "a GPU")


def attempt_all(
    target: Target, selection: PackageSelection, *, stub: Sequence[str] | None = None, device: str | None = None
) -> ImportResults:
    """Import every selected package, with the GPU `device` visible, or with no GPU if `device` is None."""
    frameworks = selection.inventory.frameworks
    env: dict[str, str] = {}
    for framework in frameworks:
        env |= device_env(framework, device)
    arguments = {
        "packages": selection.packages,
        "frameworks": [module for framework in frameworks if (module := profile(framework.name).module)],
        "deadline": DEADLINE,
        "budget": BUDGET,
        "stub": stub,
    }
    result = target.run_script(SCRIPTS / "imports.py", arguments, env=env, deadline=BUDGET + 60)
    results = msgspec.convert(result.facts.get("imports", {}), dict[str, ImportAttempt])

    attempts = ImportResults(loaded=result.facts.get("loaded", []))
    attempts.unreached_reason = result.error or f"the time limit of {BUDGET / 60:.0f} minutes for all imports ran out"
    for name in selection.packages:
        attempt = results.get(name)
        if not attempt:
            attempts.unreached.append(name)
        elif not attempt.modules:
            attempts.without_modules.append(name)
        elif attempt.succeeded:
            attempts.imported[name] = attempt.modules
        elif isinstance(cause := diagnose_import(name, attempt, has_gpu=device is not None), PackageFault):
            attempts.problems.append(_problem(cause, attempt, selection))
        else:
            attempts.needs[name] = cause
    return attempts


def summary(selection: PackageSelection, attempts: ImportResults, step: str = "import") -> PartialReport:
    """Return the checks for the packages that had no import error. A required package that was never tried fails."""
    importable = len(selection.packages) - len(attempts.without_modules)
    checks = []
    for name in selection.packages:
        check_name = f"{name}.{step}"
        if resource := attempts.needs.get(name):
            checks.append(Check(check_name, "skipped", f"importing {name} needs {resource}"))
        elif name not in selection.required:
            continue
        elif modules := attempts.imported.get(name):
            checks.append(Check(check_name, "passed", f"import {', '.join(modules)}"))
        elif name in attempts.without_modules:
            checks.append(Check(check_name, "skipped", "the package has no module to import"))
        elif name in attempts.unreached:
            checks.append(
                Check(check_name, "failed", f"the import was not tried: {attempts.unreached_reason}. Verify again")
            )
    if attempts.unreached:
        reason = f"importing {', '.join(attempts.unreached)} was not tried: {attempts.unreached_reason}"
        checks.append(Check(f"packages.{step}-rest", "skipped", reason, f"Verification is incomplete: {reason}."))
    total = PartialReport.total(step, len(attempts.imported), importable, "can be imported, each in a separate process")
    return total + PartialReport(tuple(checks), tolerated=tuple(filter(selection.is_optional, attempts.unreached)))


def _problem(fault: PackageFault, attempt: ImportAttempt, selection: PackageSelection) -> PackageProblem:
    # Besides its main module, a wheel may ship optional adapters for other packages.
    is_main = not attempt.failed or attempt.failed == attempt.modules[0]
    cause = fault.detail if is_main else f"its module {attempt.failed} raises {fault.detail}"
    inventory = selection.inventory
    is_local = fault.package in local_packages(inventory)
    is_own_bug = is_local and is_broken_in_itself(fault, attempt, has_cuda=bool(inventory.locked_gpu_support))
    log = attempt.log
    if is_own_bug and (locations := _TRACEBACK_LINE.findall(log)):
        cause = f"{cause.rstrip('.')}, at {':'.join(locations[-1])}"
    if is_own_bug and attempt.errors and "SyntaxError" in attempt.errors[0].types:
        log = ""  # `envbuild explain` would mistake the log for a package that does not support this Python
    return PackageProblem((fault,), cause, is_essential=is_main or is_own_bug, log=log, is_in_own_code=is_own_bug)
