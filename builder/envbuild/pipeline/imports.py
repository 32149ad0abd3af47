"""Finding the modules that a project's code and command import, which verification then tries in the image."""

from functools import partial
from pathlib import Path

from envbuild.detection.entry_points import declared_programs, entry_points
from envbuild.detection.imports import Imports, imports_to_check
from envbuild.detection.scanner import ProjectScanner
from envbuild.errors import BadInput
from envbuild.model.application import Application
from envbuild.model.expectations import CodeImport
from envbuild.pipeline.project import Project
from envbuild.project.command import MountedDirectory, parse_command
from envbuild.project.readers.file_cache import FileCache
from envbuild.project.readers.findings import DependencyFiles
from envbuild.services import Services


def open_scanner(
    root: Path,
    services: Services,
    job: Application | None = None,
    *,
    workdir: Path | None = None,
    dependencies: DependencyFiles | None = None,
) -> ProjectScanner:
    """Return a scanner for the code in `root` and the job's command, which starts in `workdir` or else in `root`."""
    mount = MountedDirectory(workdir or root)
    steps = parse_command(job.command, mount, job.variables) if job else []
    file_cache = dependencies.file_cache if dependencies else FileCache()
    command = [*entry_points(steps, mount, root), *declared_programs(steps, root, file_cache)]
    return ProjectScanner(root, services.matrix, services.cache, services.fingerprint, command, file_cache)


def project_imports(project: Project) -> Imports:
    """Return the imports that the project's image must satisfy, except those that can be read from the image itself."""
    application, services = project.application, project.services
    scanner = partial(open_scanner, project.root, services, dependencies=project.dependencies)
    if application and application.command and not application.paths:  # the command's files will be mounted
        imports = _scan(scanner(application), services)
        return imports if project.has_code else Imports(command=imports.command)
    if not project.has_code:
        return Imports()
    imports = _scan(project.scanner or scanner(), services)
    return Imports(imports.project) if application else imports


def job_imports(job: Application, directory: Path, services: Services) -> tuple[tuple[CodeImport, ...], set[Path]]:
    """Return the imports of a command that runs in `directory`, and the files that were read to find them."""
    mount = MountedDirectory(directory)
    if not (command := [*entry_points(parse_command(job.command, mount, job.variables), mount, directory)]):
        return (), mount.consulted
    try:
        code = ProjectScanner(directory, services.matrix, services.cache, services.fingerprint, command).evidence.code
    except BadInput:  # the directory is too large to scan, and the user did not say that it is a project
        return (), mount.consulted
    return imports_to_check(code).command, {*mount.consulted, *code.consulted, *code.required_by_command}


def _scan(scanner: ProjectScanner, services: Services) -> Imports:
    try:
        if (imports := scanner.cached("imports", None, Imports)) is None:
            imports = imports_to_check(scanner.evidence.code)
            scanner.save("imports", None, imports)
    except BadInput as error:
        services.reporter.warn(f"The project's imports are not checked. {error.message}")
        return Imports()
    return imports
