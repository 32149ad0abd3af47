"""Goals that come with a stored lock: a project's, or one that is given beside a request."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from envbuild.errors import BadInput, ResolutionError
from envbuild.matrix import Matrix
from envbuild.model import lockfile
from envbuild.model.lock import Lock
from envbuild.model.options import PROJECT_FILES, Options
from envbuild.model.plan import Plan, Reason
from envbuild.pipeline.goal import Goal, Project
from envbuild.pipeline.scope import merge_groups
from envbuild.pipeline.staleness import LockCheck
from envbuild.project.readers.application import application_of
from envbuild.project.readers.files import usual_files
from envbuild.project.readers.project_file import ProjectFile, find_project, read_project
from envbuild.resolver.planner import plan_request
from envbuild.services import Services


def load_project(overrides: Options, services: Services, *, upgrade: bool, ships: bool = True) -> Goal:
    """Plan for the project with a command's options on top, keeping to its lock unless `upgrade` is set."""
    file, options = _read(overrides)
    services.use_matrix(options.matrix)
    application = application_of(options, ships=ships)
    has_options = replace(options.without_application(), matrix=None) != replace(
        file.options.without_application(), matrix=None
    )

    lock = None
    if file.lock_path.exists() and not upgrade:
        lock = lockfile.read(file.lock_path, renew_with="envbuild lock --upgrade")
    check = LockCheck(options, services.matrix)
    if lock and has_options:
        goal = _with_options(check, lock, file.options, services.matrix)
    else:
        goal = goal_for(check, lock, services.matrix)

    if options.matrix != file.options.matrix and not goal.lock:
        has_options = True  # a matrix for one command may find the lock current, but never writes it

    if goal.plan:
        kept = f", with the releases in {file.lock_path} where it allows them" if lock else ""
        why = (Reason("input", f"From {file.path}{kept}."), *goal.plan.why)
        goal = replace(goal, plan=replace(goal.plan, why=why))
    project = Project(file.path, file.lock_path, file.registry, has_options)
    return replace(
        goal,
        project=project,
        directory=file.path.parent,
        application=application,
        allowed_secrets=options.allowed_secrets,
    )


def load_given_lock(options: Options, path: Path, services: Services, *, ships: bool = True) -> Goal:
    """Take a lock file, once it is known to answer the request that was given with it."""
    project = None
    if any(file.name in PROJECT_FILES for file in options.files):
        file, options = _read(options)
        project = Project(file.path, file.lock_path, file.registry, has_options=True)
    services.use_matrix(options.matrix)
    application = application_of(options, ships=ships)
    lock = lockfile.read(path)
    check = LockCheck(options, services.matrix)
    goal = goal_for(check, lock, services.matrix, accept_if_satisfied=True)
    if not goal.lock:
        raise BadInput(
            f"{path} was locked for another request: it holds {lock.environment.name}, and this request gives "
            f"{goal.environment.name}. Leave the request out to use the lock as it is, or renew it with "
            "`envbuild lock`."
        )
    return replace(
        goal,
        project=project,
        application=application,
        allowed_secrets=options.allowed_secrets,
    )


def goal_for(check: LockCheck, lock: Lock | None, matrix: Matrix, *, accept_if_satisfied: bool = False) -> Goal:
    """Plan for a request, and judge its lock. `accept_if_satisfied` also takes one that was made for another."""

    def is_current(lock: Lock, plan: Plan | None) -> bool:
        return check.is_current(lock, plan) or (accept_if_satisfied and check.is_satisfied_by(lock, plan))

    try:
        plan = plan_request(check.options, matrix, kept=lock.environment if lock else None, files=check.files)
    except ResolutionError:
        if lock and is_current(lock, None):
            return Goal(lock=lock, inputs=check.inputs, left_out_of_lock=check.left_out(lock))
        raise
    if not lock or not is_current(lock, plan):
        return Goal(plan, previous=lock, inputs=check.inputs)

    plan = _on_cuda_of(lock, plan, check, matrix)
    goal = Goal(plan, lock, inputs=check.inputs)
    if plan.environment.name == lock.environment.name:
        return goal
    return replace(goal, plan=None, left_out_of_lock=check.left_out(lock))


def check_locked(goal: Goal) -> None:
    """Refuse a project whose lock is missing or stale, for --locked."""
    assert goal.project
    project, path = goal.project.path, goal.project.lock_path
    if goal.lock:
        return
    if goal.project.has_options:
        raise BadInput(f"--locked cannot hold with options that change what {project} asks for. Leave them out.")
    if not goal.previous:
        raise BadInput(f"There is no {path}. Write it, and commit it.", ["envbuild lock"])
    old, new = goal.previous.environment.description, goal.environment.description
    cause = f"it holds {old}, and the project now gives {new}"
    if old == new:
        cause = f"{project}, or a file that it names, has changed since it was written"
    raise BadInput(f"{path} is stale: {cause}. Lock again, and commit the result.", ["envbuild lock"])


def _read(overrides: Options) -> tuple[ProjectFile, Options]:
    """Read the project file that -f names, or else the current directory's; and lay the options over its request."""
    path = next((path for path in overrides.files if path.name in PROJECT_FILES), None) or find_project(
        overrides.directory
    )
    if not path:
        has_files = any(usual_files(overrides.directory))
        raise BadInput(
            f"Name a framework, such as tf==2.9 or torch; or give a file with -f; or write {PROJECT_FILES[0]} with "
            "`envbuild init`.",
            ["envbuild init"] if has_files else [],
        )
    file = read_project(path, overrides.directory)
    others = tuple(other for other in overrides.files if other != path)
    return file, replace(file.options.overlaid(overrides), files=merge_groups(file.options.files, others))


def _with_options(check: LockCheck, lock: Lock, own: Options, matrix: Matrix) -> Goal:
    """Plan for a project with options on top. Options that leave its hardware alone leave it its CUDA too."""
    options = check.options
    try:
        own_is_current = bool(goal_for(LockCheck(own, matrix), lock, matrix).lock)
    except ResolutionError:  # the options may be the way round it
        own_is_current = False
    goal = goal_for(check, lock, matrix, accept_if_satisfied=own_is_current)
    if goal.plan and goal.previous and own_is_current and options.as_of == own.as_of:
        # A lock of the first release does not record its date, but a current one has the project's.
        goal = replace(goal, previous=replace(lock, as_of=goal.plan.lock_spec.asked_as_of))
    same_hardware = (options.cuda, options.card, options.driver) == (own.cuda, own.card, own.driver)
    if goal.plan and not goal.lock and own_is_current and same_hardware:
        return replace(goal, plan=_on_cuda_of(lock, goal.plan, check, matrix))
    return goal


def _on_cuda_of(lock: Lock, plan: Plan, check: LockCheck, matrix: Matrix) -> Plan:
    """Plan again for the lock's CUDA, if today's matrix prefers another for the same releases and still allows it."""
    held, planned = lock.environment, plan.environment
    if held.cuda and planned.cuda and held.cuda != planned.cuda and held.frameworks == planned.frameworks:
        with suppress(ResolutionError, BadInput):
            return plan_request(replace(check.options, cuda=held.cuda), matrix, kept=held, files=check.files)
    return plan
