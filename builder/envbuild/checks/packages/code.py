"""Whether what a project's code imports is there: the modules, and the names that it takes from them."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
from packaging.utils import canonicalize_name

from envbuild.checks.inventory import Inventory
from envbuild.checks.packages.causes import Attempt, cause_of
from envbuild.checks.packages.cures import cure
from envbuild.checks.packages.verdicts import Verdicts
from envbuild.checks.target import SCRIPTS, Target
from envbuild.checks.training import device_variables
from envbuild.model.expectations import CodeImport
from envbuild.model.location import some_of
from envbuild.model.report import Check, PackageFault
from envbuild.util.reporter import Reporter

DEADLINE = 300.0
_MOST_NAMED = 8


def check_code(
    target: Target,
    inventory: Inventory,
    imports: Sequence[CodeImport],
    *,
    stub: Sequence[str] | None,
    reporter: Reporter,
) -> Verdicts:
    """Fail for each package of which something essential is lacking. The rest share one warning."""
    if not imports or inventory.system != "Linux":
        return Verdicts()
    distinct: dict[tuple[str, str], CodeImport] = {}
    for one in sorted(imports, key=lambda one: (not one.is_essential, not one.is_for_command)):
        distinct.setdefault((one.module, one.name), one)
    imports = list(distinct.values())
    variables = {key: value for one in inventory.frameworks for key, value in device_variables(one, None).items()}
    arguments = {"statements": [[one.module, one.name] for one in imports], "deadline": DEADLINE, "stub": stub}
    with reporter.step(f"Checking the code's imports ({len(imports)})"):
        outcome = target.run_script(SCRIPTS / "statements.py", arguments, variables=variables, deadline=3 * DEADLINE)
    if "failed" not in outcome.facts:
        reason = f"they could not be tried: {outcome.error}"
        if any(one.is_essential for one in imports):
            return Verdicts((Check("code.imports", "failed", reason, log=outcome.log),))
        return Verdicts.skipped("code.imports", reason, f"The code's imports are unproven: {reason}.")

    checks: dict[str, Check] = {}
    faults, lacking, failed_tops = [], [], set()
    for number, facts in sorted(outcome.facts["failed"].items(), key=lambda pair: int(pair[0])):
        one = imports[int(number)]
        top = one.module.partition(".")[0]
        failed_tops.add(top)
        package = facts["owner"] or canonicalize_name(top).strip("-") or "code"
        cause = cause_of(package, msgspec.convert(facts, Attempt), has_gpu=False)
        row = f"{package}.code"
        if not isinstance(cause, PackageFault):
            checks.setdefault(row, Check(row, "skipped", f"{_statement(one)} needs {cause}"))
        elif one.is_essential and (inventory.lock or one.is_for_command):
            faults.append(replace(cause, fatal=True))
            detail = f"{one.location}: {_statement(one)} raises {cause.detail}. {_cure(cause, inventory)}"
            checks.setdefault(row, Check(row, "failed", detail))
        else:
            lacking.append(one)

    sound = {one.module.partition(".")[0] for one in imports} - failed_tops
    if sound:
        total = f"{len(sound)} of the {len(sound | failed_tops)} modules that the code imports have all that it takes"
        checks["code.imports"] = Check("code.imports", "passed", total)
    return Verdicts(tuple(checks.values()), _warnings(lacking), tuple(faults))


def _statement(one: CodeImport) -> str:
    return f"`from {one.module} import {one.name}`" if one.name else f"`import {one.module}`"


def _cure(fault: PackageFault, inventory: Inventory) -> str:
    if fault.kind == "missing-module" and fault.package not in inventory.distributions:
        return "Add the package that has it with `--with`; or, for a file of the project, name that under `copy`."
    return cure([fault], inventory)


def _warnings(lacking: Sequence[CodeImport]) -> tuple[str, ...]:
    if not lacking:
        return ()
    named = some_of([f"{_statement(one)} ({one.location})" for one in lacking], _MOST_NAMED)
    advice = "If you need those parts, add their packages with `--with`."
    return (f"Some of the code's imports fail: {named}. {advice}",)
