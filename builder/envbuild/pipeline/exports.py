"""Keeping a project's exported files pointed at its image, whose tag changes with the lock."""

import re
from pathlib import Path

from envbuild.cache import records
from envbuild.model.options import Options
from envbuild.pipeline.image import Image
from envbuild.pipeline.resolution import Resolution
from envbuild.pipeline.tags import unique_tag
from envbuild.runtime.engine import images
from envbuild.util.files import replace_file

ORIGIN = "The image is made by: {}"
"""The comment in an exported file that records the command which makes its image."""

_DEFAULT_NAME = rb"envbuild:[\w.-]+-py3\.\d+(-devel)?(-[0-9a-f]{8})?(-[0-9a-f]{12})?"
_IMAGE = re.compile(rb"""^( *image: ["']?|FROM |From: )(?P<name>%b)(?=["']?\s*$)""" % _DEFAULT_NAME, re.MULTILINE)


def update_exports(image: Image) -> None:
    """Update the image name in the files that `export` wrote for the project. The rest of each file is unchanged."""
    resolution = image.resolution
    assert resolution
    project = resolution.project
    if not project.lock_path or image.report.level == "failed":
        return
    wanted = f"envbuild:{unique_tag(resolution)}"
    origin = re.compile(f"^# {re.escape(ORIGIN.format(Options().as_command()))}\r?$".encode(), re.MULTILINE)
    for path in _candidates(project.root):
        text = path.read_bytes()
        if not (origin.search(text) and (found := _IMAGE.search(text))):
            continue
        named = found["name"].decode()
        if not _adopt(named, wanted, resolution) and named != wanted:
            replace_file(path, text[: found.start("name")] + wanted.encode() + text[found.end("name") :])
            project.services.reporter.note(f"Updated {path} to use {wanted}.")


def _adopt(name: str, image: str, resolution: Resolution) -> bool:
    """Give the image the name that another checkout chose as well, so that a committed file works in every clone.

    Return False if the name is for another environment, or is in use by another checkout on this machine.
    """
    if not resolution.local_packages or name.rpartition("-")[0] != image.rpartition("-")[0]:
        return False
    engine, cache = resolution.project.services.engine, resolution.project.services.cache
    record = records.name_for("tag", [name, str(resolution.project.root.resolve())])
    holder, ours = (images.inspect_if_readable(engine, tag) for tag in (name, image))
    if not ours or (holder and holder["Id"] not in (ours["Id"], records.load(cache, record, str))):
        return False
    images.tag(engine, ours["Id"], name)
    records.save(cache, record, ours["Id"])
    return True


def _candidates(root: Path) -> list[Path]:
    """Return the exported files that exist at their default paths, except those reached through a symbolic link."""
    paths = [root / "compose.yaml", root / ".devcontainer/Dockerfile", *root.glob("*-py3.*.def")]
    return [path for path in paths if path.is_file() and path.resolve() == root.resolve() / path.relative_to(root)]
