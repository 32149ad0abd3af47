"""Keeping a project's exported files pointed at its image, whose tag changes with the lock."""

import re
from pathlib import Path

from builder.events import Reporter
from builder.files import replace_file
from builder.make import Made, MakeOptions
from builder.model import lockfile
from builder.project import Goal
from builder.project.tags import own_tag
from builder.request import Request

ORIGIN = "The image is made by: {}"
"""The comment in an exported file that tells which request it is for."""

_DEFAULT_NAME = rb"envbuild:[\w.-]+-py3\.\d+(-devel)?(-[0-9a-f]{8})?(-[0-9a-f]{12})?"
_IMAGE = re.compile(rb"""^( *image: ["']?|FROM |From: )%b(?=["']?\s*$)""" % _DEFAULT_NAME, re.MULTILINE)


def update_exports(goal: Goal, made: Made, options: MakeOptions, reporter: Reporter) -> None:
    """Put the image's name into the files that `export` wrote for the project. The rest of each file stays as it is."""
    if not goal.lock_path or options.tag or made.report.level == "failed":
        return
    repaired = lockfile.digest(lockfile.read(goal.lock_path)) if made.repairs else None
    image = f"envbuild:{own_tag(goal, repaired)}"
    origin = re.compile(f"^# {re.escape(ORIGIN.format(Request().command()))}\r?$".encode(), re.MULTILINE)
    for path in _candidates(goal.root):
        text = path.read_bytes()
        updated = _IMAGE.sub(lambda found: found[1] + image.encode(), text)
        if updated != text and origin.search(text):
            replace_file(path, updated)
            reporter.note(f"Updated {path} to use {image}.")


def _candidates(root: Path) -> list[Path]:
    """Return the files at the default paths of exports, unless a link leads to them."""
    paths = [root / "compose.yaml", root / ".devcontainer/Dockerfile", *root.glob("*-py3.*.def")]
    return [path for path in paths if path.is_file() and path.resolve() == root.resolve() / path.relative_to(root)]
