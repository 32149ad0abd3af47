"""Checking what the command after `run --` imports, before it starts."""

import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from envbuild.cache import answers
from envbuild.cache.stamps import stamp
from envbuild.model.expectations import CodeImport
from envbuild.model.report import Check
from envbuild.pipeline import Goal
from envbuild.pipeline.make.ready import Ready
from envbuild.pipeline.make.verification import failing_imports
from envbuild.pipeline.run.job import RunJob, prepare
from envbuild.services import Services
from envbuild.util import process

_DEADLINE = 600


def failing_command_imports(job: RunJob, image: Ready, goal: Goal, services: Services) -> tuple[Check, ...]:
    """Return a failed check for each package that the job's command needs and would not find."""
    if not goal.repository:
        return _without_project(job, image, services)
    if not goal.repository.command:
        return ()
    from envbuild.pipeline.imports import imports_of

    if not (failures := _failures(imports_of(goal, services).command, job, image, services)):
        return ()
    from envbuild.pipeline.make.advice import with_advice

    return with_advice(failures, goal)


def _without_project(job: RunJob, image: Ready, services: Services) -> tuple[Check, ...]:
    """The directory may be large, so it is read again only when a file that the command runs has changed."""
    key = [services.fingerprint, image.id, ascii([job.directory, job.command, job.variables, job.volumes])]
    record = answers.name_for("job", key)
    stamps = answers.load(services.cache, record, dict[str, str])
    if stamps is not None and all(stamp(Path(path)) == old for path, old in stamps.items()):
        return ()
    from envbuild.pipeline.imports import imports_of_job

    imports, files = imports_of_job(job.as_payload(), services)
    stamps = {str(path): stamp(path) for path in files}
    failures = _failures(imports, job, image, services)
    if not failures and all(map(str.isprintable, stamps)):  # JSON cannot hold a name that is not UTF-8
        answers.save(services.cache, record, stamps)
    return failures


def _failures(imports: Sequence[CodeImport], job: RunJob, image: Ready, services: Services) -> tuple[Check, ...]:
    failures = failing_imports(image.id, imports, services)
    return () if not failures or _work_in_job(imports, job, image, services) else failures


def _work_in_job(imports: Sequence[CodeImport], job: RunJob, image: Ready, services: Services) -> bool:
    """Return whether the job's home, mounts or variables supply what the image lacks."""
    lines = (f"from {one.module} import {one.name}" if one.name else f"import {one.module}" for one in imports)
    trial = replace(job, command=("python", "-"), terminal=False, ports=())
    try:
        line = prepare(trial, image, services)
        done = process.run(line, stdin="\n".join(lines), timeout=_DEADLINE)
    except subprocess.TimeoutExpired:
        return False
    return done.returncode == 0
