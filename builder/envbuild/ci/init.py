"""Writing a pipeline into the user's repository."""

import json
from importlib.metadata import distribution
from pathlib import Path

from envbuild.ci.entries import LIST_FILE
from envbuild.errors import BadInput
from envbuild.image.render.pipelines import pipeline_files, starter_list
from envbuild.util.files import write_files
from envbuild.util.redact import redact


def write_pipeline(service: str, image_list: Path | None, package: str | None, *, force: bool) -> list[Path]:
    path, package = (image_list or LIST_FILE).resolve(), package or _own_source()
    if not path.is_relative_to(Path.cwd()):
        raise BadInput(
            f"{image_list} is outside this directory. Run this at the top of the repository that has the list."
        )
    if not Path(".git").exists() and (top := next((up for up in Path.cwd().parents if (up / ".git").exists()), None)):
        raise BadInput(f"A pipeline is read only at the top of its repository. Run this in {top}.")
    if Path(package).is_absolute():
        raise BadInput(f"A runner will not have {package}. Give --install a URL, or a path in this repository.")
    if redact(package) != package:
        raise BadInput("--install has credentials in it, and would be committed. Leave them out.")
    path = path.relative_to(Path.cwd())
    files = {Path(name): text for name, text in pipeline_files(service, path.as_posix(), package).items()}
    if not path.exists():
        files[path] = starter_list()
    write_files(files, force=force)
    return list(files)


def _own_source() -> str:
    """Return where this envbuild was installed from: never a bare name, which on PyPI may be a stranger's."""
    origin = json.loads(distribution("envbuild").read_text("direct_url.json") or "{}")
    if not origin.get("url", "").startswith(("https://", "ssh://")):
        raise BadInput(
            "The pipeline must install envbuild, and this one came from no URL that a runner can reach. Give "
            "--install what pip should install, such as git+https://HOST/TEAM/envbuild@COMMIT or a wheel in your "
            "repository."
        )
    vcs = origin.get("vcs_info")
    return redact(f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}" if vcs else origin["url"])
