"""The load stage, which reads the options, envbuild.yaml and the dependency files. It writes nothing to the project."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from envbuild.errors import BadInput, check_argument
from envbuild.model.application import Application
from envbuild.model.options import OPTIONS, PROJECT_FILES, Options
from envbuild.pipeline.project import NO_DIRECTORY, FromLockFile, FromProjectFile, Project, anchored
from envbuild.project.readers.application import application_of
from envbuild.project.readers.keys import nearest
from envbuild.project.readers.text import split_groups
from envbuild.resolver.planner import has_files_or_packages
from envbuild.services import Services
from envbuild.util.reporter import SILENT, Reporter

if TYPE_CHECKING:
    from envbuild.project.readers.findings import DependencyFiles
    from envbuild.project.readers.project_file import ProjectFile


def load(
    directory: str | PathLike[str] | None = None,
    options: Options | None = None,
    *,
    lock_file: str | PathLike[str] | None = None,
    offline: bool = False,
    cache: str | PathLike[str] | None = None,
    engine: str | None = None,
    env: Mapping[str, str] | None = None,
    reporter: Reporter = SILENT,
) -> Project:
    """Read a project, as the command line would if it were run in `directory` with `options`.

    Args:
        directory: The project's directory. Relative paths in `options` and `lock_file` start from it. If it has no
            envbuild.yaml and `options` names no framework or file, the requirements are detected from its code.
        options: The frameworks, packages and hardware to ask for. They add to envbuild.yaml, unless they name
            frameworks or dependency files of their own.
        lock_file: A lock to use as it is, like `--lock`.
        offline: Use only the cache and the images that the engine already has.
        cache: The cache directory. The default is `ENVBUILD_CACHE`, or else the user's cache directory.
        engine: `"docker"` or `"podman"`. The default is `ENVBUILD_ENGINE`, or else whichever is available.
        env: Variables that override the process's for envbuild's own settings and for package mirrors.
        reporter: Receives progress, notes and warnings from every later stage. The default discards them.

    Raises:
        BadInput: An option or a file is invalid.
    """
    check_argument(directory, str | PathLike | None, "a directory as the first argument (give Options as `options=`)")
    check_argument(options, Options | None, "an instance of `envbuild.Options`")
    check_argument(reporter, Reporter, "an instance of `envbuild.Reporter`")
    with Services(reporter, offline=offline, cache=cache, engine=engine, env=env) as services:
        options = _with_checked_types(options or Options())
        if directory is None and not (options.specs or options.files or lock_file):
            raise BadInput("There is nothing to load. Give a directory, or options that name a framework or a file.")
        start = NO_DIRECTORY if directory is None else Path(directory).expanduser().resolve()
        if not start.is_dir():
            raise BadInput(f"{start} is not a directory. Give the project's directory, and name files in the options.")
        for path in (*options.files, *options.copy, *filter(None, [options.matrix])):
            anchored(path, start)
        lock_path = anchored(lock_file, start) if lock_file else None
        project = load_project(options.in_directory(start), services, lock_file=lock_path)
    if project.root == NO_DIRECTORY:
        return _without_directory(project)
    return replace(project, scanner=None)  # the code may change before a later stage, which must then scan it again


def load_project(
    options: Options,
    services: Services,
    *,
    lock_file: Path | None = None,
    detect: bool = True,
    ships: bool = True,
    job: Application | None = None,
) -> Project:
    """Read the project that the options describe.

    If the options name no framework or file and there is no envbuild.yaml, `detect` allows the requirements to be
    detected from the code. `ships` is false if the variables in the options will not be stored in an image, and so may
    be secrets. `job` has the command and variables of `envbuild run`.
    """
    options = _with_project_file(options)
    application = application_of(options, ships=ships)
    names_environment = bool(options.specs or options.files)
    named_file = next((path for path in options.files if path.name in PROJECT_FILES), None)

    if lock_file and not names_environment:
        return _load_lock_file(lock_file, options, application, services)
    if names_environment and not named_file:
        services.use_matrix(options.matrix)
        project = Project(
            options=options,
            root=options.directory,
            application=application,
            dependencies=_read_dependencies(options),
            services=services,
        )
        return replace(project, origin=FromLockFile(lock_file)) if lock_file else project

    if path := named_file or nearest(options.directory, *PROJECT_FILES):
        return _load_project_file(path, options, services, lock_file, job, ships=ships)
    if detect:
        from envbuild.pipeline.detect import load_detected

        return load_detected(options, application, services, job)
    raise _nothing_named(options.directory)


def _load_lock_file(path: Path, options: Options, application: Application | None, services: Services) -> Project:
    if options.without_application() != Options(matrix=options.matrix):
        raise BadInput("A lock already fixes Python, CUDA and the packages. Give --lock alone, or make a new lock.")
    services.use_matrix(options.matrix)
    is_in_project = any((path.parent / name).is_file() for name in PROJECT_FILES)
    root = path.parent if is_in_project else options.directory
    return Project(options=options, root=root, origin=FromLockFile(path), application=application, services=services)


def _load_project_file(
    path: Path, overrides: Options, services: Services, lock_file: Path | None, job: Application | None, *, ships: bool
) -> Project:
    from envbuild.project.readers.project_file import read_project

    file = read_project(path, overrides.directory)
    added_files = tuple(other for other in overrides.files if other != path)
    options = replace(file.options.overlaid(overrides), files=_merge_files(file.options.files, added_files))
    services.use_matrix(options.matrix)
    application = application_of(options, ships=ships)
    dependencies, scanner = _read_dependencies(options), None
    if job and not lock_file:
        from envbuild.pipeline.imports import open_scanner

        job = replace(job, variables=(application.variables if application else {}) | job.variables)
        scanner = open_scanner(
            path.parent, services, job, workdir=overrides.directory.resolve(), dependencies=dependencies
        )
    return Project(
        options=options,
        root=path.parent,
        origin=FromLockFile(lock_file, file)
        if lock_file
        else FromProjectFile(file, _changes_environment(options, file)),
        application=application,
        dependencies=dependencies,
        scanner=scanner,
        services=services,
    )


def _changes_environment(options: Options, file: "ProjectFile") -> bool:
    ours, theirs = (replace(each.without_application(), matrix=None) for each in (options, file.options))
    return ours != theirs


def _read_dependencies(options: Options) -> "DependencyFiles | None":
    if not has_files_or_packages(options):
        return None
    from envbuild.project.readers.files import read_files

    return read_files(options)


def _with_project_file(options: Options) -> Options:
    """Add envbuild.yaml to options that only select optional groups, as `-f "pyproject.toml[dev]"` does."""
    given = [split_groups(file) for file in options.files]
    if options.specs or not given or not all(groups for _, groups in given):
        return options
    project_file = nearest(options.directory, *PROJECT_FILES)
    if project_file and all(path.resolve().is_relative_to(project_file.parent.resolve()) for path, _ in given):
        return replace(options, files=(project_file, *options.files))
    return options


def _merge_files(listed: tuple[Path, ...], added: tuple[Path, ...]) -> tuple[Path, ...]:
    """Append dependency files to a project's. Optional groups of a file that is already listed join that entry."""
    from envbuild.project.readers.tool_locks import project_of

    files = list(listed)
    for given in added:
        path, groups = split_groups(given)
        for index, (existing, existing_groups) in enumerate(map(split_groups, files)):
            if groups and path.resolve() in (existing.resolve(), (project_of(existing) or existing).resolve()):
                files[index] = Path(f"{existing}[{','.join(dict.fromkeys([*existing_groups, *groups]))}]")
                break
        else:
            files.append(given)
    return tuple(files)


def _nothing_named(directory: Path) -> BadInput:
    from envbuild.project.readers.files import usual_files

    return BadInput(
        f"Name a framework, such as tf==2.9 or torch; or give a file with -f; or write {PROJECT_FILES[0]} with "
        "`envbuild init`.",
        ["envbuild init"] if any(usual_files(directory)) else [],
    )


def _with_checked_types(options: Options) -> Options:
    """Return a caller's options with tuples for lists, or raise BadInput if a value has the wrong type."""
    values: dict[str, Any] = {}
    for name, option in OPTIONS.items():
        value, convert = getattr(options, name), Path if option.is_path else fspath
        try:
            if option.kind == "list" and isinstance(value, list | tuple):
                values[name] = tuple(map(convert, value))
            elif option.kind == "value":
                values[name] = None if value is None else convert(value)
            elif option.kind == "list" or not isinstance(value, bool):
                raise TypeError
        except TypeError:
            expected = {
                "list": "a list of strings, written as on the command line",
                "value": "a string",
                "switch": "True or False",
            }[option.kind]
            raise BadInput(f"Options.{name} takes {expected}.") from None
    return replace(options, **values)


def _without_directory(project: Project) -> Project:
    """Reject options that select files from a project's directory, since its ignore files could not be applied."""
    if project.options.copy or (project.dependencies and project.dependencies.local_packages):
        raise BadInput("`copy` and local packages need a project. Give `load` the project's directory.")
    if isinstance(project.origin, FromLockFile):  # the lock may have local packages
        return replace(project, root=project.origin.path.parent)
    return project
