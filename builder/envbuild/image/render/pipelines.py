"""The files of a CI pipeline. The user's words reach them only as the values of variables."""

import json
from collections.abc import Mapping, Sequence

import jinja2

from envbuild.errors import BadInput
from envbuild.model.job import PipelineJob
from envbuild.util.resources import TEMPLATES

STARTER_LIST = "images.yaml"
_FILES = {
    "github": {".github/workflows/images.yml": "workflow.yml", ".github/actions/envbuild/action.yml": "action.yml"},
    "gitlab": {".gitlab/images.yml": "gitlab.yml"},
}


def pipeline_files(service: str, image_list: str, package: str) -> dict[str, str]:
    """By their path in the repository. `package` is what pip installs envbuild from."""
    directory = "/".join([*image_list.split("/")[:-1], "images"])
    for text in (image_list, package):
        # Neither service has a way to escape these that holds everywhere.
        if "$" in text or not text.isprintable():
            raise BadInput(
                f"{text!r} has a `$` or a control character, which a pipeline would not take as text. Rename it."
            )
    values = {"image_list": image_list, "directory": directory, "package": package}
    return {path: _fill(template, values) for path, template in _FILES[service].items()}


def starter_list() -> str:
    return _fill(STARTER_LIST, {})


def github_matrix(jobs: Sequence[PipelineJob]) -> str:
    rows = [{"name": job.name, "images": " ".join(job.images)} for job in jobs]
    return json.dumps({"include": rows}, separators=(",", ":")) + "\n"


def gitlab_child(jobs: Sequence[PipelineJob]) -> str:
    return _fill("gitlab-child.yml", {"jobs": jobs})


def _fill(template: str, values: Mapping[str, object]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES / "ci"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        variable_start_string="<<",  # GitHub has the braces
        variable_end_string=">>",
    )
    templates.filters["text"] = lambda text: json.dumps(text, ensure_ascii=False)
    return templates.get_template(f"{template}.j2").render(values)
