"""Files that let other tools use an image."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import jinja2

from envbuild.errors import BadInput
from envbuild.image.render import workspace
from envbuild.image.render.quoting import compose_word, dockerfile_word
from envbuild.model.environment import Environment
from envbuild.model.image_spec import PYTHON_HOME
from envbuild.model.machine import GPU_SELECTION
from envbuild.project.files.kinds import JOB_MARK
from envbuild.util.resources import TEMPLATES

_WORKDIR = "/work"


def devcontainer(environment: Environment, image: str, origin: str, env: Mapping[str, str]) -> dict[str, str]:
    """The files of a .devcontainer directory. `origin` is a line on where the image comes from. `env` is the project's."""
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
    """A compose.yaml. `user` is UID:GID. `directory` is the one to mount, as seen from the file.

    `project` is the project's key, which goes into the home volume's name: Compose itself tells projects apart only
    by the last part of their directory's path.
    """
    mount = f"{directory.replace('$', '$$')}:{_WORKDIR}"
    values = {"user": user, "mount": mount, "home_volume": f"home-{project}", "gpu_selection": GPU_SELECTION}
    return fill("compose.yaml", _values(environment, image, origin, env) | values)


class Carried(NamedTuple):
    """What an image that carries a project says of it."""

    command: Sequence[str]
    variables: Mapping[str, str]
    has_files: bool


def apptainer(
    environment: Environment,
    bootstrap: str,
    image: str,
    origin: str,
    carried: Carried | None = None,
    *,
    env: Mapping[str, str] | None = None,
) -> str:
    """A definition file. `bootstrap` is how Apptainer gets at `image`: docker, docker-daemon or docker-archive."""
    variables = workspace.cache_variables(environment, "$HOME") | workspace.memory_variables(environment)
    values = {"bootstrap": bootstrap, "carried": carried, "variables": variables | workspace.ISOLATED}
    return fill("apptainer.def", _values(environment, image, origin, env or {}) | values)


def check_apptainer_takes(variables: Mapping[str, str]) -> None:
    """Refuse those of an image's variables that Apptainer's shell would read as commands."""
    for name, value in variables.items():
        if "`" in value or "$(" in value:
            raise BadInput(
                f"Apptainer cannot start an image whose variable {name!r} holds ` or $(. Take it out of `env`."
            )


def fill(template: str, values: Mapping[str, object]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES / "export"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(shell=shlex.quote, compose=compose_word, dockerfile=dockerfile_word)
    return templates.get_template(f"{template}.j2").render(values)


def _values(environment: Environment, image: str, origin: str, env: Mapping[str, str]) -> dict[str, object]:
    return {
        "mark": JOB_MARK,
        "environment": environment,
        "image": image,
        "origin": " ".join(origin.splitlines()),  # it goes into a comment
        "home": workspace.HOME,
        "workdir": _WORKDIR,
        "python_home": PYTHON_HOME,
        "variables": {name: value for name, value in workspace.variables(environment).items() if name not in env},
        "env": env,
    }
