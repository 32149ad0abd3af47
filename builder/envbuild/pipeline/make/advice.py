"""Advice on failed checks that takes the project's directory, which verification does not see."""

from collections.abc import Sequence
from dataclasses import replace

from envbuild.model.report import Check
from envbuild.pipeline import Goal
from envbuild.project.files.incomplete import empty_submodules, submodule_advice
from envbuild.project.readers.console_scripts import console_scripts


def with_advice(checks: Sequence[Check], goal: Goal) -> tuple[Check, ...]:
    """Return the checks, with what the project shows about each failure added to its detail."""
    if not (goal.directory or goal.application or goal.local_directories):
        return tuple(checks)
    root = goal.root.resolve()
    submodules = empty_submodules(root)
    scripts = set() if "." in goal.local_directories.values() else console_scripts(root)

    def advised(check: Check) -> Check:
        program, is_absent, _ = check.detail.partition(" is not in the image")
        if check.name == "command" and is_absent and program in scripts:
            fix = "Install the project with `with: [.]` in envbuild.yaml, or with `--with .`"
            return replace(
                check, detail=f"{program} is a script of the project's package, which is not installed. {fix}"
            )
        is_of_import = check.name == "command" or check.name.endswith((".code", ".import"))
        if submodules and is_of_import:
            return replace(check, detail=f"{check.detail.rstrip('.')}. {submodule_advice(root, submodules)}")
        return check

    return tuple(advised(check) if check.status == "failed" else check for check in checks)
