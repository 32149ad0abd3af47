"""Reading what a goal's project and command import."""

from pathlib import Path

from envbuild.detection.entry_points import declared_programs, entry_points
from envbuild.detection.imports import Imports, imports_to_check
from envbuild.detection.scanner import ProjectScanner
from envbuild.errors import BadInput
from envbuild.model.application import Application
from envbuild.model.expectations import CodeImport
from envbuild.pipeline.goal import Goal
from envbuild.project.command import MountedDirectory, parse_command
from envbuild.services import Services


def open_repository(
    root: Path, services: Services, job: Application | None = None, *, mounted: Path | None = None
) -> ProjectScanner:
    """Return a repository to read with a job's command. That starts in `mounted`, which is the root by default."""
    mount = MountedDirectory(mounted or root)
    steps = parse_command(job.command, mount, job.variables) if job else []
    command = [*entry_points(steps, mount, root), *declared_programs(steps, root)]
    return ProjectScanner(root, services.matrix, services.cache, services.fingerprint, command)


def imports_of(goal: Goal, services: Services) -> Imports:
    """Return the imports that the goal's image must satisfy, beyond those that are read from the image itself."""
    application = goal.application
    if application and application.command and not application.paths:  # the command's files will come from a mount
        found = _read(open_repository(goal.directory or goal.root, services, application), services)
        return found if goal.directory else Imports(command=found.command)
    if not goal.directory:
        return Imports()
    found = _read(goal.repository or open_repository(goal.directory, services), services)
    return Imports(found.project) if application else found


def imports_of_job(job: Application, services: Services) -> tuple[tuple[CodeImport, ...], set[Path]]:
    """Return what a command in the current directory must be able to import, and the files that decide that."""
    root = Path()
    mount = MountedDirectory(root)
    if not (command := [*entry_points(parse_command(job.command, mount, job.variables), mount, root)]):
        return (), mount.consulted
    try:
        code = ProjectScanner(root, services.matrix, services.cache, services.fingerprint, command).evidence.code
    except BadInput:  # the directory is too large to read, and was not named as a project
        return (), mount.consulted
    return imports_to_check(code).command, {*mount.consulted, *code.consulted, *code.required_by_command}


def _read(repository: ProjectScanner, services: Services) -> Imports:
    try:
        if (found := repository.cached("imports", None, Imports)) is None:
            found = imports_to_check(repository.evidence.code)
            repository.save("imports", None, found)
    except BadInput as error:
        services.reporter.warn(f"The project's imports are not checked. {error.message}")
        return Imports()
    return found
