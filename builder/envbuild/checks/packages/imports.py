"""Importing each added package in a process of its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from envbuild.checks.packages.causes import Attempt, Need, cause_of
from envbuild.checks.packages.local import is_broken_in_itself
from envbuild.checks.packages.selection import PackageSelection, local_packages
from envbuild.checks.packages.verdicts import PackageProblem, Verdicts
from envbuild.checks.target import SCRIPTS, Target
from envbuild.checks.training import device_variables
from envbuild.frameworks import profile
from envbuild.model.report import Check, PackageFault

DEADLINE = 180.0
"""Seconds for one package."""
BUDGET = 900.0
"""Seconds for all."""
_PLACE = re.compile(r'File "/(?:[^"]*/site-packages|work)/([^"]+)", line (\d+)')


@dataclass
class Attempts:
    """The packages of a selection, by what came of importing them."""

    imported: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """With their modules."""
    without_modules: list[str] = field(default_factory=list)
    needs: dict[str, Need] = field(default_factory=dict)
    problems: list[PackageProblem] = field(default_factory=list)
    unreached: list[str] = field(default_factory=list)
    why_unreached: str = ""
    loaded: list[str] = field(default_factory=list)
    """The shared objects that some import loaded."""

    @property
    def need_gpu(self) -> tuple[str, ...]:
        return tuple(name for name, need in self.needs.items() if need == "a GPU")


def attempt_all(
    target: Target, selection: PackageSelection, *, stub: Sequence[str] | None = None, device: str | None = None
) -> Attempts:
    """Import the packages, with no GPU or with `device`."""
    frameworks = selection.inventory.frameworks
    variables: dict[str, str] = {}
    for framework in frameworks:
        variables |= device_variables(framework, device)
    arguments = {
        "packages": selection.packages,
        "frameworks": [module for framework in frameworks if (module := profile(framework.name).module)],
        "deadline": DEADLINE,
        "budget": BUDGET,
        "stub": stub,
    }
    outcome = target.run_script(SCRIPTS / "imports.py", arguments, variables=variables, deadline=BUDGET + 60)
    results = msgspec.convert(outcome.facts.get("imports", {}), dict[str, Attempt])

    attempts = Attempts(loaded=outcome.facts.get("loaded", []))
    attempts.why_unreached = outcome.error or f"the {BUDGET / 60:.0f} minutes for all imports were over"
    for name in selection.packages:
        attempt = results.get(name)
        if not attempt:
            attempts.unreached.append(name)
        elif not attempt.modules:
            attempts.without_modules.append(name)
        elif attempt.succeeded:
            attempts.imported[name] = attempt.modules
        elif isinstance(cause := cause_of(name, attempt, has_gpu=device is not None), PackageFault):
            attempts.problems.append(_problem(cause, attempt, selection))
        else:
            attempts.needs[name] = cause
    return attempts


def summary(selection: PackageSelection, attempts: Attempts, step: str = "import") -> Verdicts:
    """The rows for all that had no fault. A named package that was not reached fails, since nothing proves it."""
    importable = len(selection.packages) - len(attempts.without_modules)
    checks = []
    for name in selection.packages:
        row = f"{name}.{step}"
        if need := attempts.needs.get(name):
            checks.append(Check(row, "skipped", f"it needs {need} in order to be imported"))
        elif name not in selection.named:
            continue
        elif modules := attempts.imported.get(name):
            checks.append(Check(row, "passed", f"import {', '.join(modules)}"))
        elif name in attempts.without_modules:
            checks.append(Check(row, "skipped", "it has no module to import"))
        elif name in attempts.unreached:
            checks.append(Check(row, "failed", f"it was not tried: {attempts.why_unreached}. Verify again"))
    if attempts.unreached:
        reason = f"{', '.join(attempts.unreached)} could not be tried: {attempts.why_unreached}"
        checks.append(Check(f"packages.{step}-rest", "skipped", reason, f"{reason}."))
    total = Verdicts.total(step, len(attempts.imported), importable, "can be imported, each in a process of its own")
    return total + Verdicts(tuple(checks), tolerated=tuple(filter(selection.tolerates, attempts.unreached)))


def _problem(fault: PackageFault, attempt: Attempt, selection: PackageSelection) -> PackageProblem:
    # Beside the module that people install it for, a wheel may ship adapters for other packages.
    is_main = not attempt.failed or attempt.failed == attempt.modules[0]
    cause = fault.detail if is_main else f"its module {attempt.failed} raises {fault.detail}"
    inventory = selection.inventory
    is_local = fault.package in local_packages(inventory)
    is_own = is_local and is_broken_in_itself(fault, attempt, has_cuda=bool(inventory.planned))
    log = attempt.log
    if is_own and (locations := _PLACE.findall(log)):
        cause = f"{cause.rstrip('.')}, at {':'.join(locations[-1])}"
    if is_own and attempt.errors and "SyntaxError" in attempt.errors[0].types:
        log = ""  # `explain` would take it for a package that does not support this Python
    return PackageProblem((fault,), cause, is_essential=is_main or is_own, log=log, is_in_own_code=is_own)
