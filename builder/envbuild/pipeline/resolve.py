"""The resolve stage, which chooses the frameworks, Python and CUDA, and decides whether a stored lock is current."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.specifiers import SpecifierSet

from envbuild.errors import BadInput, ResolutionError, check_argument
from envbuild.matrix import Matrix
from envbuild.matrix.compatibility import incompatibility
from envbuild.matrix.flaws import flaw_warnings, xla_ptxas
from envbuild.model import lockfile
from envbuild.model.options import PROJECT_FILES
from envbuild.model.plan import Plan, Reason
from envbuild.pipeline.project import FromDetection, FromLockFile, FromOptions, FromProjectFile, Project
from envbuild.pipeline.resolution import Locked, Planned, Resolution
from envbuild.project.readers.keys import nearest
from envbuild.resolver.planner import plan_request

if TYPE_CHECKING:
    from envbuild.model.lock import Lock
    from envbuild.pipeline.staleness import LockCheck

_MAX_CHANGES_SHOWN = 10


def resolve(
    project: Project, *, locked: bool = False, upgrade: bool = False, use_local_gpus: bool = True
) -> Resolution:
    """Choose the versions of the frameworks, Python and CUDA. This uses neither the network nor a container engine.

    Args:
        project: The result of `load`.
        locked: Raise BadInput unless the project's lock is current, like `--locked`.
        upgrade: Ignore the project's lock, like `envbuild lock --upgrade`.
        use_local_gpus: Plan for this machine's GPUs and driver if the options ask for a GPU without naming one.
            A project file is always planned for the hardware that it names, so that its lock is the same everywhere.

    Returns:
        `Locked` if there is a current lock, and otherwise `Planned`.

    Raises:
        ResolutionError: No environment satisfies the options. Its `alternatives` are similar options that work.
    """
    check_argument(project, Project, "the result of `envbuild.load`")
    if locked and upgrade:
        raise BadInput("--locked keeps the lock as it is, and --upgrade replaces it. Leave one of them out.")
    with project.services:
        match project.origin:
            case FromOptions() | FromDetection() if locked:
                raise BadInput("--locked checks the lock beside envbuild.yaml. To use another lock, give --lock FILE.")
            case FromOptions():
                return _resolve_options(project, use_local_gpus=use_local_gpus)
            case FromDetection(detection):
                plan = plan_request(project.options, project.services.matrix, files=project.dependencies)
                return Planned(project=project, plan=plan, added_warnings=tuple(detection.warnings))
            case FromLockFile(path):
                return _resolve_lock_file(project, path)
            case FromProjectFile() as origin:
                return with_gpu_warnings(_resolve_project_file(project, origin, locked=locked, upgrade=upgrade))


def with_gpu_warnings(resolution: Resolution) -> Resolution:
    """Add a warning if the environment cannot use this machine's GPUs, or has a known flaw on one of them."""
    services, plan, cuda = resolution.project.services, resolution.plan, resolution.environment.cuda
    if not cuda or (plan and plan.for_this_machine):
        return resolution
    if problem := incompatibility(resolution.environment, services.machine, services.matrix):
        return resolution.with_warnings(problem)
    # A lock stays current when a flaw becomes known, so it may lack the workaround that today's plan has.
    gpus = (*services.machine.gpus, *(plan.request.target().gpus if plan else ()))
    ptxas = xla_ptxas(services.matrix, resolution.lock) if isinstance(resolution, Locked) else None
    return resolution.with_warnings(*flaw_warnings(services.matrix, cuda, ptxas, gpus))


def _resolve_options(project: Project, *, use_local_gpus: bool) -> Planned:
    options, services = project.options, project.services
    read_machine = (lambda: services.machine) if use_local_gpus else None
    plan = plan_request(options, services.matrix, read_machine=read_machine, files=project.dependencies)
    warnings = []
    if unused := nearest(options.directory, *PROJECT_FILES):
        warnings.append(
            f"{unused} is not used, because the command names its own frameworks or files. "
            f"Add `-f {unused}` to combine them."
        )
    if options.files and _allows_newest_releases(plan, services.matrix):
        from envbuild.pipeline.detect import old_code_warnings

        warnings += old_code_warnings(options.files[0], plan, services)
    return Planned(project=project, plan=plan, added_warnings=tuple(warnings))


def _allows_newest_releases(plan: Plan, matrix: Matrix) -> bool:
    specs = plan.request.specs
    if plan.request.as_of or any("==" in word for spec in specs for word in spec.words("")):
        return False
    return all(matrix.frameworks[spec.framework].releases[-1].version in SpecifierSet(spec.versions) for spec in specs)


def _resolve_lock_file(project: Project, path: Path) -> Locked:
    lock = lockfile.read(path)
    if not (project.options.specs or project.options.files or project.file):
        return Locked(project=project, lock=lock)
    resolution = _resolve_with_lock(project, _lock_check(project), lock, accept_if_satisfied=True)
    if isinstance(resolution, Planned):
        raise BadInput(
            f"{path} was locked for another request: it holds {lock.environment.name}, and this request gives "
            f"{resolution.environment.name}. Give --lock alone to use the lock as it is, or update the lock with "
            "`envbuild lock`."
        )
    return resolution


def _resolve_project_file(project: Project, origin: FromProjectFile, *, locked: bool, upgrade: bool) -> Resolution:
    file, check = origin.file, _lock_check(project)
    lock = None
    if file.lock_path.exists() and not upgrade:
        lock = lockfile.read(file.lock_path, renew_with="envbuild lock --upgrade")
    if lock and origin.has_overrides:
        resolution = _resolve_with_overrides(project, origin, check, lock)
    else:
        resolution = _resolve_with_lock(project, check, lock)
    if locked and isinstance(resolution, Planned):
        raise _not_locked(resolution, origin, check)
    if not (plan := resolution.plan):
        return resolution
    kept = f", keeping the releases in {file.lock_path} where possible" if lock else ""
    return replace(resolution, plan=replace(plan, why=(Reason("input", f"From {file.path}{kept}."), *plan.why)))


def _resolve_with_lock(
    project: Project, check: LockCheck, lock: Lock | None, *, accept_if_satisfied: bool = False
) -> Resolution:
    """Plan for the project, and keep the lock if it is current.

    `accept_if_satisfied` also keeps a lock that was made for other options but provides what these ask for.
    """

    def accepts(lock: Lock, plan: Plan | None) -> bool:
        return check.is_current(lock, plan) or (accept_if_satisfied and check.is_satisfied_by(lock, plan))

    kept = lock.environment if lock else None
    try:
        plan = plan_request(project.options, project.services.matrix, kept=kept, files=check.files)
    except ResolutionError:
        if lock and accepts(lock, None):  # a newer matrix does not invalidate a lock
            return Locked(project=project, lock=lock, left_out=check.left_out(lock))
        raise
    if not lock or not accepts(lock, plan):
        return Planned(project=project, plan=plan, previous=lock, inputs=check.inputs)

    plan = _with_cuda_of(lock, plan, project, check)
    if plan.environment.name == lock.environment.name:
        return Locked(project=project, lock=lock, plan=plan, left_out=plan.left_out)
    return Locked(project=project, lock=lock, left_out=check.left_out(lock))


def _resolve_with_overrides(project: Project, origin: FromProjectFile, check: LockCheck, lock: Lock) -> Resolution:
    """Plan for a project with more options on top, staying as close to its lock as those options allow."""
    from envbuild.project.readers.files import read_files

    options, original = project.options, origin.file.options
    plain = replace(project, options=original, dependencies=read_files(original, file_cache=check.files.file_cache))
    try:
        is_current = isinstance(_resolve_with_lock(plain, _lock_check(plain), lock), Locked)
    except ResolutionError:  # the added options may be what makes the project resolve
        is_current = False
    resolution = _resolve_with_lock(project, check, lock, accept_if_satisfied=is_current)
    if isinstance(resolution, Planned) and is_current and options.as_of == original.as_of:
        # Not every lock records its cutoff date, but a current lock was made with the project's.
        resolution = replace(resolution, previous=replace(lock, as_of=resolution.plan.lock_spec.asked_as_of))
    same_hardware = (options.cuda, options.card, options.driver) == (original.cuda, original.card, original.driver)
    if isinstance(resolution, Planned) and is_current and same_hardware:
        return replace(resolution, plan=_with_cuda_of(lock, resolution.plan, project, check))
    return resolution


def _with_cuda_of(lock: Lock, plan: Plan, project: Project, check: LockCheck) -> Plan:
    """Plan again with the lock's CUDA, if the matrix now prefers another version for the same releases."""
    locked, planned = lock.environment, plan.environment
    if locked.cuda and planned.cuda and locked.cuda != planned.cuda and locked.frameworks == planned.frameworks:
        options = replace(project.options, cuda=locked.cuda)
        with suppress(ResolutionError, BadInput):
            return plan_request(options, project.services.matrix, kept=locked, files=check.files)
    return plan


def _lock_check(project: Project) -> LockCheck:
    from envbuild.pipeline.staleness import LockCheck

    return LockCheck(project.options, project.services.matrix, project.dependencies)


def _not_locked(planned: Planned, origin: FromProjectFile, check: LockCheck) -> BadInput:
    """Return the error for a project that fails `--locked`."""
    project_file, lock_path = origin.file.path, origin.file.lock_path
    if not planned.project.lock_path:
        return BadInput(f"--locked cannot be used with options that change what {project_file} asks for. Remove them.")
    if not planned.previous:
        return BadInput(f"There is no {lock_path}. Create it, and commit it.", ["envbuild lock"])
    old, new = planned.previous.environment.description, planned.environment.description
    cause = f"it holds {old}, and the project now gives {new}"
    if old == new:
        cause = f"{project_file}, or a file that it names, has changed since the lock was written"
    changes = check.differences(planned.previous)
    shown = "".join(f"\n  {line}" for line in changes[:_MAX_CHANGES_SHOWN])
    if len(changes) > _MAX_CHANGES_SHOWN:
        shown += f"\n  and {len(changes) - _MAX_CHANGES_SHOWN} more"
    message = f"{lock_path} is stale: {cause}.{shown}\nLock again, and commit the result."
    return BadInput(message, ["envbuild lock"], details={"changes": changes})
