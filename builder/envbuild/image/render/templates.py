"""Rendering the Jinja templates, and quoting the user's text so that nothing in it is expanded."""

import json
import re
import shlex
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

from envbuild.util.resources import TEMPLATES

if TYPE_CHECKING:
    import jinja2


def fill(template: str, values: Mapping[str, object]) -> str:
    """Render `templates/TEMPLATE.j2`. Using a value that is not given is an error."""
    directory, _, name = template.rpartition("/")
    return _environment(directory).get_template(f"{name}.j2").render(values)


def read(path: str) -> str:
    """Return the text of a file in `templates/` that is copied unchanged."""
    return (TEMPLATES / path).read_text(encoding="utf-8")


@cache
def _environment(directory: str) -> "jinja2.Environment":
    import jinja2  # slow to load, and not needed when the image exists already

    start, end = ("<<", ">>") if directory == "ci" else ("{{", "}}")  # GitHub's workflows use the braces themselves
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES / directory),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=directory != "steps",
        variable_start_string=start,
        variable_end_string=end,
    )
    environment.filters.update(shell=shlex.quote, dockerfile=_dockerfile_word, compose=_compose_word, text=_yaml_string)
    return environment


def _dockerfile_word(text: str) -> str:
    return text if re.fullmatch(r"[\w/.,:=-]+", text) else '"' + re.sub(r'(["\\$])', r"\\\1", text) + '"'


def _compose_word(text: str) -> str:
    return _yaml_string(text.replace("$", "$$"))


def _yaml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # YAML has no surrogate pairs
