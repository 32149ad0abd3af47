"""Checks that the modules and names which a project's code imports are available in the environment."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
from packaging.utils import canonicalize_name

from envbuild.checks.inventory import Inventory
from envbuild.checks.packages.fixes import suggest_fix
from envbuild.checks.packages.import_errors import ImportAttempt, diagnose_import
from envbuild.checks.packages.problems import PartialReport
from envbuild.checks.target import SCRIPTS, Target
from envbuild.checks.training import device_env
from envbuild.model.expectations import CodeImport
from envbuild.model.location import some_of
from envbuild.model.report import Check, PackageFault
from envbuild.util.reporter import Reporter

DEADLINE = 300.0
_MAX_LISTED = 8


def check_project_imports(
    target: Target,
    inventory: Inventory,
    imports: Sequence[CodeImport],
    *,
    stub: Sequence[str] | None,
    reporter: Reporter,
) -> PartialReport:
    """Try the project's imports. A failed essential import fails a check, and other failures share one warning."""
    if not imports or inventory.system != "Linux":
        return PartialReport()
    imports = _without_duplicates(imports)
    env = {key: value for found in inventory.frameworks for key, value in device_env(found, None).items()}
    arguments = {"statements": [[item.module, item.name] for item in imports], "deadline": DEADLINE, "stub": stub}
    with reporter.step(f"Checking the project's imports ({len(imports)})"):
        result = target.run_script(SCRIPTS / "statements.py", arguments, env=env, deadline=3 * DEADLINE)
    if "failed" not in result.facts:
        reason = f"the project's imports could not be tried: {result.error}"
        if any(item.is_essential for item in imports):
            return PartialReport((Check("code.imports", "failed", reason, log=result.log),))
        return PartialReport.skipped("code.imports", reason, f"Verification is incomplete: {reason}.")

    checks: dict[str, Check] = {}
    faults, optional_failures, failed_modules = [], [], set()
    for index, facts in sorted(result.facts["failed"].items(), key=lambda pair: int(pair[0])):
        item = imports[int(index)]
        failed_modules.add(module := _top_level(item))
        package = facts["owner"] or canonicalize_name(module).strip("-") or "code"
        cause = diagnose_import(package, msgspec.convert(facts, ImportAttempt), has_gpu=False)
        name = f"{package}.code"
        if not isinstance(cause, PackageFault):
            checks.setdefault(name, Check(name, "skipped", f"{_statement(item)} needs {cause}"))
        elif item.is_essential and (inventory.lock or item.is_for_command):
            faults.append(replace(cause, fatal=True))
            detail = f"{item.location}: {_statement(item)} raises {cause.detail}. {_fix(cause, inventory)}"
            checks.setdefault(name, Check(name, "failed", detail))
        else:
            optional_failures.append(item)

    modules = set(map(_top_level, imports))
    if available := modules - failed_modules:
        checks["code.imports"] = Check("code.imports", "passed", _summary(len(available), len(modules)))
    return PartialReport(tuple(checks.values()), _warnings(optional_failures), tuple(faults))


def _without_duplicates(imports: Sequence[CodeImport]) -> list[CodeImport]:
    """Return each import once, sorted so that essential imports, and among those the command's, come first."""
    distinct: dict[tuple[str, str], CodeImport] = {}
    for item in sorted(imports, key=lambda item: (not item.is_essential, not item.is_for_command)):
        distinct.setdefault((item.module, item.name), item)
    return list(distinct.values())


def _top_level(item: CodeImport) -> str:
    return item.module.partition(".")[0]


def _statement(item: CodeImport) -> str:
    return f"`from {item.module} import {item.name}`" if item.name else f"`import {item.module}`"


def _summary(available: int, total: int) -> str:
    if total == 1:
        return "the one module that the project imports is available"
    count = f"all {total}" if available == total else f"{available} of the {total}"
    return f"{count} modules that the project imports {'is' if available == 1 else 'are'} available"


def _fix(fault: PackageFault, inventory: Inventory) -> str:
    if fault.kind == "missing-module" and fault.package not in inventory.distributions:
        return "Add its package to your requirements or with `--with`. If it is your own module, add it to `copy`."
    return suggest_fix([fault], inventory)


def _warnings(failures: Sequence[CodeImport]) -> tuple[str, ...]:
    if not failures:
        return ()
    listing = some_of([f"{_statement(item)} ({item.location})" for item in failures], _MAX_LISTED)
    return (f"Some of the project's imports fail: {listing}. If you run that code, add the packages with `--with`.",)
