"""The volume that holds the home directory under `run`. No two projects share one, because it is writable."""

import re
from collections.abc import Iterable
from pathlib import Path

import docker

from envbuild.errors import BadInput
from envbuild.image.render import workspace
from envbuild.model.environment import Environment
from envbuild.project.readers.identity import identify_project
from envbuild.runtime.engine.creation import Owner
from envbuild.runtime.engine.launch import HOME_LABEL, create_home_volume, home_volumes
from envbuild.util.reporter import Reporter

HOME_VOLUME = re.compile(r"envbuild-home-[\w.-]+")


def project_home(
    directory: Path, engine: docker.APIClient, environment: Environment, owner: Owner | None, reporter: Reporter
) -> str:
    """Return the name of the project's home volume. If the volume is new, tell the user about any earlier one."""
    project = identify_project(directory)
    shared = workspace.home_name(environment) + (f"-{owner.uid}" if owner else "")
    name = f"{shared}-{project.key}"
    if create_home_volume(engine, name, project.directory):
        for other, owner_directory in home_volumes(engine).items():
            had_this_path = owner_directory == str(project.directory) and other.rpartition("-")[0] == shared
            if other == shared or (had_this_path and other != name):
                reporter.warn(
                    f"This project has a new, empty home directory. To copy in the files of an earlier one, including "
                    f"any tokens, run the same request with "
                    f"`-v {other}:/old:ro -- cp -RPn /old/. {workspace.HOME}`."
                )
    return name


def check_homes_exist(engine: docker.APIClient, sources: Iterable[str]) -> None:
    """Refuse to mount a home volume that does not exist, which the engine would create empty."""
    for source in filter(HOME_VOLUME.fullmatch, sources):
        if source not in home_volumes(engine):
            raise BadInput(
                f"--volume: there is no home volume named {source}. "
                f"`docker volume ls --filter label={HOME_LABEL}` lists them."
            )
