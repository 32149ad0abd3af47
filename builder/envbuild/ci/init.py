"""Writing a pipeline into the user's repository."""

import json
from importlib.metadata import distribution
from pathlib import Path

from envbuild.ci.entries import LIST_FILE
from envbuild.errors import BadInput
from envbuild.image.render.pipelines import pipeline_files, starter_list
from envbuild.util.files import write_files
from envbuild.util.redact import redact


def write_pipeline(
    directory: Path, service: str, image_list: Path | None, package: str | None, *, force: bool
) -> list[Path]:
    """Write a CI service's pipeline files at the root of a repository, with a starter image list if there is none."""
    root = directory.resolve()
    path, package = (directory / (image_list or LIST_FILE)).resolve(), package or _own_source()
    if not path.is_relative_to(root):
        raise BadInput(
            f"{image_list} is outside this directory. Run this at the top of the repository that has the list."
        )
    if not (root / ".git").exists() and (top := next((up for up in root.parents if (up / ".git").exists()), None)):
        raise BadInput(f"A CI service looks for its pipeline only at the root of a repository. Run this in {top}.")
    if Path(package).is_absolute():
        raise BadInput(f"A runner will not have {package}. Give --install a URL, or a path in this repository.")
    if redact(package) != package:
        raise BadInput("--install has credentials in it, and would be committed. Leave them out.")
    path = path.relative_to(root)
    files = {directory / name: text for name, text in pipeline_files(service, path.as_posix(), package).items()}
    if not (directory / path).exists():
        files[directory / path] = starter_list()
    write_files(files, force=force)
    return list(files)


def _own_source() -> str:
    """Return the URL that envbuild was installed from. The bare name is unsafe, since anyone may own it on PyPI."""
    origin = json.loads(distribution("envbuild").read_text("direct_url.json") or "{}")
    if not origin.get("url", "").startswith(("https://", "ssh://")):
        raise BadInput(
            "The pipeline must install envbuild, and this copy was not installed from a URL that a runner can reach. "
            "Give --install what pip should install, such as git+https://HOST/TEAM/envbuild@COMMIT or a wheel in your "
            "repository."
        )
    vcs = origin.get("vcs_info")
    return redact(f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}" if vcs else origin["url"])
