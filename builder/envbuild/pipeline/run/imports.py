"""Checking what the command after `run --` imports, before it starts."""

import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from envbuild.cache import records
from envbuild.cache.stamps import stamp
from envbuild.model.expectations import CodeImport
from envbuild.model.report import Check
from envbuild.pipeline.image import Image
from envbuild.pipeline.resolution import Resolution
from envbuild.pipeline.run.job import RunJob, prepare
from envbuild.pipeline.verify import failing_imports, with_advice
from envbuild.util import process

_DEADLINE = 600


def failing_command_imports(job: RunJob, image: Image, resolution: Resolution) -> tuple[Check, ...]:
    """Return a failed check for each package that the job's command imports and the image lacks."""
    project = resolution.project
    if not project.scanner:
        return _check_without_project(job, image)
    if not project.scanner.command:
        return ()
    from envbuild.pipeline.imports import project_imports

    failures = _failures(project_imports(project).command, job, image)
    return with_advice(failures, resolution) if failures else ()


def _check_without_project(job: RunJob, image: Image) -> tuple[Check, ...]:
    """Check a command in a directory that may be large. It is scanned again only if a file of the command changes."""
    services = image.services
    key = [services.fingerprint, image.id, ascii([job.directory, job.command, job.variables, job.volumes])]
    record = records.name_for("job", key)
    stamps = records.load(services.cache, record, dict[str, str])
    if stamps is not None and all(stamp(Path(path)) == old for path, old in stamps.items()):
        return ()
    from envbuild.pipeline.imports import job_imports

    imports, files = job_imports(job.as_application(), job.directory, services)
    stamps = {str(path): stamp(path) for path in files}
    failures = _failures(imports, job, image)
    if not failures and all(map(str.isprintable, stamps)):  # JSON cannot hold a name that is not UTF-8
        records.save(services.cache, record, stamps)
    return failures


def _failures(imports: Sequence[CodeImport], job: RunJob, image: Image) -> tuple[Check, ...]:
    failures = failing_imports(image, imports)
    return () if not failures or _work_in_job(imports, job, image) else failures


def _work_in_job(imports: Sequence[CodeImport], job: RunJob, image: Image) -> bool:
    """Return whether the job's home directory, mounts or variables provide what the image lacks."""
    lines = (f"from {each.module} import {each.name}" if each.name else f"import {each.module}" for each in imports)
    trial = replace(job, command=("python", "-"), terminal=False, ports=())
    try:
        line = prepare(trial, image)
        result = process.run(line, stdin="\n".join(lines), timeout=_DEADLINE)
    except subprocess.TimeoutExpired:
        return False
    return result.returncode == 0
