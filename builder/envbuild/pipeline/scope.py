"""Whether a request that is given inside a project adds to the project, or replaces it."""

from dataclasses import replace
from pathlib import Path

from envbuild.model.options import PROJECT_FILES, Options
from envbuild.project.readers.keys import nearest
from envbuild.project.readers.text import split_groups


def join_project(options: Options) -> Options:
    """Add the project file to a request that only asks for optional groups, as in `-f "pyproject.toml[dev]"`."""
    given = [split_groups(file) for file in options.files]
    if options.specs or not given or not all(groups for _, groups in given):
        return options
    project = nearest(options.directory, *PROJECT_FILES)
    if project and all(path.resolve().is_relative_to(project.parent.resolve()) for path, _ in given):
        return replace(options, files=(project, *options.files))
    return options


def unused_project_warnings() -> tuple[str, ...]:
    """Return a warning if there is a project file here, for a request that is planned without it."""
    if not (project := nearest(Path(), *PROJECT_FILES)):
        return ()
    return (f"{project} is not used, because the command has its own request. Add `-f {project}` to combine them.",)


def merge_groups(own: tuple[Path, ...], added: tuple[Path, ...]) -> tuple[Path, ...]:
    """Return a project's files followed by a command's. Groups for one of the project's own files are added to it."""
    from envbuild.project.readers.tool_locks import project_of  # a plain request does not wait for the readers to load

    files = list(own)
    for given in added:
        path, groups = split_groups(given)
        for index, (listed, had) in enumerate(map(split_groups, files)):
            if groups and path.resolve() in (listed.resolve(), (project_of(listed) or listed).resolve()):
                files[index] = Path(f"{listed}[{','.join(dict.fromkeys([*had, *groups]))}]")
                break
        else:
            files.append(given)
    return tuple(files)
