"""The files with which Dev Containers, Compose and Apptainer use an image."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from envbuild.errors import BadInput
from envbuild.image.render import templates, workspace
from envbuild.model.application import WORKDIR
from envbuild.model.environment import Environment
from envbuild.model.image_spec import PYTHON_HOME
from envbuild.model.machine import GPU_SELECTION
from envbuild.project.files.kinds import JOB_MARK


def devcontainer(environment: Environment, image: str, origin: str, env: Mapping[str, str]) -> dict[str, str]:
    """Return the files of a .devcontainer directory, by name.

    `origin` is a line that says where the image comes from, and `env` holds the project's environment variables.
    """
    values = _values(environment, image, origin, env)
    return {name: fill(f"devcontainer/{name}", values) for name in ("devcontainer.json", "Dockerfile")}


def compose(
    environment: Environment,
    image: str,
    *,
    origin: str,
    user: str,
    directory: str,
    project: str,
    env: Mapping[str, str],
) -> str:
    """Return the text of a compose.yaml that runs the image as `user` (UID:GID) with `directory` mounted.

    `directory` is relative to the file. `project` is a key that makes the name of the home volume unique, since Compose
    tells projects apart only by the last part of their path.
    """
    mount = f"{directory.replace('$', '$$')}:{WORKDIR}"
    values = {"user": user, "mount": mount, "home_volume": f"home-{project}", "gpu_selection": GPU_SELECTION}
    return fill("compose.yaml", _values(environment, image, origin, env) | values)


class ApplicationSettings(NamedTuple):
    """The command and variables of an image that includes a project, and whether it has the project's files."""

    command: Sequence[str]
    variables: Mapping[str, str]
    has_files: bool


def apptainer(
    environment: Environment,
    bootstrap: str,
    image: str,
    origin: str,
    carried: ApplicationSettings | None = None,
    *,
    env: Mapping[str, str] | None = None,
) -> str:
    """Return an Apptainer definition file. `bootstrap` is docker, docker-daemon or docker-archive."""
    variables = workspace.cache_variables(environment, "$HOME") | workspace.memory_variables(environment)
    values = {"bootstrap": bootstrap, "carried": carried, "variables": variables | workspace.ISOLATED}
    return fill("apptainer.def", _values(environment, image, origin, env or {}) | values)


def check_apptainer_variables(variables: Mapping[str, str]) -> None:
    """Reject an environment variable whose value Apptainer's shell would run as a command."""
    for name, value in variables.items():
        if "`" in value or "$(" in value:
            raise BadInput(
                f"Apptainer cannot start an image whose variable {name!r} contains ` or $(. Remove it from `env`."
            )


def fill(template: str, values: Mapping[str, object]) -> str:
    """Render one of the templates in `templates/export`."""
    return templates.fill(f"export/{template}", values)


def _values(environment: Environment, image: str, origin: str, env: Mapping[str, str]) -> dict[str, object]:
    return {
        "mark": JOB_MARK,
        "environment": environment,
        "image": image,
        "origin": " ".join(origin.splitlines()),  # it goes into a comment
        "home": workspace.HOME,
        "workdir": WORKDIR,
        "python_home": PYTHON_HOME,
        "variables": {name: value for name, value in workspace.variables(environment).items() if name not in env},
        "env": env,
    }
