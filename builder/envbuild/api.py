"""The public API. The `envbuild` package imports this module when one of these names is first used."""

from envbuild import errors
from envbuild.errors import EnvbuildError
from envbuild.model.environment import Environment
from envbuild.model.options import Options
from envbuild.model.report import Check, Report
from envbuild.pipeline.image import Image
from envbuild.pipeline.load import load
from envbuild.pipeline.lock import lock
from envbuild.pipeline.make import build, make
from envbuild.pipeline.project import Project
from envbuild.pipeline.publish.push import Published
from envbuild.pipeline.push import push
from envbuild.pipeline.resolution import Locked, Planned, Resolution
from envbuild.pipeline.resolve import resolve
from envbuild.pipeline.verify import verify
from envbuild.util.reporter import Reporter

__all__ = [
    "Check", "EnvbuildError", "Environment", "Image", "Locked", "Options", "Planned", "Project", "Published", "Report",
    "Reporter", "Resolution", "build", "errors", "load", "lock", "make", "push", "resolve", "verify",
]  # fmt: skip
