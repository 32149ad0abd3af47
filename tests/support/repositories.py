"""Surveying the current directory in this process, and giving it a history."""

import os
import subprocess
from pathlib import Path

from planning import matrix

from envbuild.model.machine import Machine
from envbuild.model.options import Options
from envbuild.pipeline.detect import detect
from envbuild.project.files.listing import ProjectFiles, Purpose
from envbuild.services import Services


class Surveyed:
    def __init__(self, detection, plan):
        self.detection, self.plan, self.options = detection, plan, detection.options
        self.frameworks = {framework.name: framework.version for framework in plan.environment.frameworks}
        self.python, self.packages = plan.environment.python, list(plan.lock_spec.user_packages.packages)
        self.warnings, self.questions = " ".join(detection.warnings), " ".join(detection.questions)


def surveyed(*, machine=None, sources=None, **options):
    services = Services(offline=not sources)
    services.matrix, services.machine = matrix(), machine or Machine()
    if sources:
        services.sources = sources
    return Surveyed(*detect(Options(**options), services))


def listing(root=".", allowed=()):
    return ProjectFiles(Path(root), Purpose.SHIP, allowed)


def git(*words, day="2020-01-01", author="a"):
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T12:00:00Z")
    identity = ["-c", f"user.name={author}", "-c", "user.email=a@a.example", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *words], check=True, capture_output=True, env=os.environ | dates)


def commit(day, author="a"):
    """Commit all that is in the current directory."""
    for words in (["init"], ["add", "--all"], ["commit", "--message", day]):
        git(*words, day=day, author=author)
