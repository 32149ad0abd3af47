"""From what a command was given to a goal: a request, a lock file, or a project with the lock that it keeps."""

from dataclasses import replace
from pathlib import Path

from packaging.specifiers import SpecifierSet

from envbuild.errors import BadInput
from envbuild.matrix.compatibility import incompatibility
from envbuild.matrix.flaws import flaw_warnings, xla_ptxas
from envbuild.model import lockfile
from envbuild.model.application import Application
from envbuild.model.options import PROJECT_FILES, Options
from envbuild.model.plan import Plan
from envbuild.pipeline.goal import Goal
from envbuild.pipeline.scope import join_project, unused_project_warnings
from envbuild.project.readers.application import application_of
from envbuild.resolver.planner import plan_request
from envbuild.services import Services


def load(
    options: Options,
    services: Services,
    *,
    lock_file: Path | None = None,
    locked: bool = False,
    upgrade: bool = False,
    for_this_machine: bool = False,
    may_survey: bool = False,
    ships: bool = True,
    job: Application | None = None,
) -> Goal:
    """Read and plan for a request, or for the project if it names no framework and no file. Nothing is written.

    `lock_file` is a lock to use as it is. `locked` refuses a project whose lock is not current, and `upgrade` sets
    that lock aside. With `for_this_machine`, a request that names no hardware is planned for this machine's; a
    project never is. With `may_survey`, a directory that has no project file is surveyed. `ships` is false for `run`,
    whose variables reach no image and so may be secrets. `job` has `run`'s command and variables.
    """
    options = join_project(options)
    application = application_of(options, ships=ships)
    is_bare = not (options.specs or options.files)
    if lock_file and is_bare:
        if options.without_application() != Options(matrix=options.matrix):
            raise BadInput("A lock has already chosen Python, CUDA and the packages. Give --lock alone, or lock again.")
        services.use_matrix(options.matrix)
        lock = lockfile.read(lock_file)
        is_in_its_project = any((lock_file.parent / name).is_file() for name in PROJECT_FILES)
        return Goal(
            lock=lock,
            lock_directory=lock_file.parent if is_in_its_project else Path(),
            application=application,
            allowed_secrets=options.allowed_secrets,
        )

    is_project = is_bare or any(path.name in PROJECT_FILES for path in options.files)
    if not is_project and not lock_file:
        if locked:
            raise BadInput("--locked checks the lock beside envbuild.yaml. With a request, give --lock FILE.")
        services.use_matrix(options.matrix)
        read_machine = (lambda: services.machine) if for_this_machine else None
        plan = plan_request(options, services.matrix, read_machine=read_machine)
        warnings = unused_project_warnings()
        if options.files and _is_left_open(plan, services):
            from envbuild.pipeline.surveying import old_code_warnings

            warnings += tuple(old_code_warnings(options, plan, services))
        return Goal(plan, application=application, allowed_secrets=options.allowed_secrets, warnings=warnings)

    # A plain request does not wait for the readers to load.
    from envbuild.pipeline import stored
    from envbuild.project.readers.project_file import find_project

    if is_bare and may_survey and not locked and not find_project(options.directory):
        from envbuild.pipeline.surveying import load_surveyed

        return replace(
            load_surveyed(options, services, job or application),
            application=application,
            allowed_secrets=options.allowed_secrets,
        )
    if lock_file:
        return stored.load_given_lock(options, lock_file, services, ships=ships)
    goal = stored.load_project(options, services, upgrade=upgrade, ships=ships)
    if locked:
        stored.check_locked(goal)
    if job and goal.directory:
        from envbuild.pipeline.imports import open_repository

        job = replace(job, variables=(goal.application.variables if goal.application else {}) | job.variables)
        return replace(goal, repository=open_repository(goal.directory, services, job, mounted=Path.cwd()))
    return goal


def _is_left_open(plan: Plan, services: Services) -> bool:
    """Whether nothing holds the plan's frameworks back from the newest releases."""
    newest = {name: framework.releases[-1].version for name, framework in services.matrix.frameworks.items()}
    specs = plan.request.specs
    if plan.request.as_of or any("==" in word for spec in specs for word in spec.words("")):
        return False
    return all(newest[spec.framework] in SpecifierSet(spec.versions) for spec in specs)


def warn_of_misfit(goal: Goal, services: Services) -> Goal:
    """Add a warning if the goal was planned elsewhere, and cannot use this machine's GPU or has a flaw on it."""
    cuda, matrix = goal.environment.cuda, services.matrix
    if not cuda or (goal.plan and goal.plan.for_this_machine):
        return goal
    if problem := incompatibility(goal.environment, services.machine, matrix):
        return replace(goal, warnings=(*goal.warnings, problem))
    # A lock stays current when a flaw becomes known, so it may lack what today's plan has for the planned GPU.
    cards = (*services.machine.gpus, *(goal.plan.request.target().gpus if goal.plan else ()))
    flaws = flaw_warnings(matrix, cuda, xla_ptxas(matrix, goal.lock) if goal.lock else None, cards)
    return replace(goal, warnings=(*goal.warnings, *(text for text in flaws if text not in goal.all_warnings)))
