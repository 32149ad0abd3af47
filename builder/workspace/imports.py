"""Checking what the command after `run --` imports, before it starts."""

import subprocess
from collections.abc import Sequence
from dataclasses import replace

from builder.make.ready import Ready
from builder.make.verification import failing_imports
from builder.model.expectations import CodeImport
from builder.model.report import Check
from builder.project import Goal
from builder.services import Services
from builder.workspace.run import Job, prepare

_DEADLINE = 600


def failing_command_imports(job: Job, image: Ready, goal: Goal, services: Services) -> tuple[Check, ...]:
    """Return a failed check for each package that the job's command needs and would not find."""
    if not (goal.repository and goal.repository.command):
        return ()
    from builder.project.imports import imports_of

    imports = imports_of(goal, services).command
    failures = failing_imports(image.id, imports, services)
    return () if not failures or _work_in_job(imports, job, image, services) else failures


def _work_in_job(imports: Sequence[CodeImport], job: Job, image: Ready, services: Services) -> bool:
    """Return whether the job's home, mounts or variables supply what the image lacks."""
    lines = (f"from {one.module} import {one.name}" if one.name else f"import {one.module}" for one in imports)
    trial = replace(job, command=("python", "-"), terminal=False, ports=())
    try:
        line = prepare(trial, image, services)
        done = subprocess.run(
            line, input="\n".join(lines).encode(), capture_output=True, timeout=_DEADLINE, check=False
        )
    except subprocess.TimeoutExpired:
        return False
    return done.returncode == 0
