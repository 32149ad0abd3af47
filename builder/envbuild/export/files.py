"""Writing the files that let an editor, Compose or Apptainer use an image."""

import os
import sys
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.image.render import export
from envbuild.model.environment import Environment
from envbuild.pipeline.exports import ORIGIN
from envbuild.project.readers.identity import identify_project
from envbuild.util.files import write_files

_OTHER_COMPOSE_FILES = ("compose.yml", "docker-compose.yaml", "docker-compose.yml")


class Kind(StrEnum):
    DEVCONTAINER = "devcontainer"
    COMPOSE = "compose"
    APPTAINER = "apptainer"
    SIF = "sif"
    KUBERNETES = "kubernetes"
    SLURM = "slurm"


def usual_path(kind: Kind, environment: Environment) -> Path:
    names = {
        Kind.DEVCONTAINER: ".devcontainer",
        Kind.COMPOSE: "compose.yaml",
        Kind.APPTAINER: f"{environment.name}.def",
        Kind.SIF: f"{environment.name}.sif",
        Kind.KUBERNETES: "job.yaml",
        Kind.SLURM: "job.sbatch",
    }
    return Path(names[kind])


def check_no_compose_file(directory: Path) -> None:
    """Refuse to write a compose.yaml that would hide the user's own Compose file."""
    for name in _OTHER_COMPOSE_FILES:
        if (directory / name).exists():
            raise BadInput(f"Compose would read a new compose.yaml in place of your {name}. Give another name with -o.")


def write_export(
    kind: Kind,
    environment: Environment,
    path: Path,
    *,
    directory: Path,
    image: str,
    made_by: str,
    env: Mapping[str, str],
    force: bool,
) -> list[Path]:
    """Write the files and return their paths. `made_by` is the command that makes the image, for a comment."""
    files = _texts(kind, environment, path, directory=directory, image=image, made_by=made_by, env=env)
    write_files(files, force=force)
    return list(files)


def _texts(
    kind: Kind,
    environment: Environment,
    path: Path,
    *,
    directory: Path,
    image: str,
    made_by: str,
    env: Mapping[str, str],
) -> dict[Path, str]:
    origin = ORIGIN.format(made_by)
    if kind is Kind.DEVCONTAINER:
        return {path / name: text for name, text in export.devcontainer(environment, image, origin, env).items()}
    if kind is Kind.APPTAINER:
        bootstrap = "docker" if "/" in image else "docker-daemon"
        return {path: export.apptainer(environment, bootstrap, image, origin, env=env)}

    user = "0:0" if sys.platform == "win32" else f"{os.getuid()}:{os.getgid()}"
    here = directory.resolve()
    if path.resolve().is_relative_to(here):  # Compose reads a path from the file's own directory
        here = Path(os.path.relpath(here, path.resolve().parent))
    key = identify_project(directory).key
    text = export.compose(environment, image, origin=origin, user=user, directory=here.as_posix(), project=key, env=env)
    return {path: text}
