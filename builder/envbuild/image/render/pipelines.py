"""The files of a GitHub or GitLab pipeline. The user's text appears in them only as the values of variables."""

import json
from collections.abc import Sequence

from envbuild.errors import BadInput
from envbuild.image.render.templates import fill
from envbuild.model.job import PipelineJob

STARTER_LIST = "images.yaml"
_FILES = {
    "github": {".github/workflows/images.yml": "workflow.yml", ".github/actions/envbuild/action.yml": "action.yml"},
    "gitlab": {".gitlab/images.yml": "gitlab.yml"},
}


def pipeline_files(service: str, image_list: str, package: str) -> dict[str, str]:
    """Return a CI service's files, by their path in the repository. pip installs envbuild from `package`."""
    directory = "/".join([*image_list.split("/")[:-1], "images"])
    for text in (image_list, package):
        # Neither service has a way of escaping these characters that works in every position.
        if "$" in text or not text.isprintable():
            raise BadInput(
                f"{text!r} contains a `$` or a control character, which a CI pipeline would misread. Rename it."
            )
    values = {"image_list": image_list, "directory": directory, "package": package}
    return {path: fill(f"ci/{template}", values) for path, template in _FILES[service].items()}


def starter_list() -> str:
    return fill(f"ci/{STARTER_LIST}", {})


def github_matrix(jobs: Sequence[PipelineJob]) -> str:
    rows = [{"name": job.name, "images": " ".join(job.images)} for job in jobs]
    return json.dumps({"include": rows}, separators=(",", ":")) + "\n"


def gitlab_child(jobs: Sequence[PipelineJob]) -> str:
    return fill("ci/gitlab-child.yml", {"jobs": jobs})
