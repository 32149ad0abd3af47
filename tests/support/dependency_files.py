"""Fixtures that write a dependency file and plan for it."""

import textwrap
from pathlib import Path

import pytest

from envbuild.matrix import load
from envbuild.model.options import Options
from envbuild.resolver.planner import plan_request


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file into a new current directory."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()

    def write(name, text):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return path

    return write


class Outcome:
    def __init__(self, plan):
        self.plan, self.extras, environment = plan, plan.lock_spec.user_packages, plan.environment
        self.stack = (environment.title, environment.gpu and environment.gpu.cuda)
        self.python, self.packages = environment.python, list(self.extras.packages)
        self.left_out = {note.location.line: note.reason for note in plan.left_out}
        self.changed = {note.location.line: note.reason for note in plan.changed}


@pytest.fixture(scope="session")
def facts():
    return load()


@pytest.fixture
def plan(write, facts):
    """Plans for a file: `plan("torch", gpu=True)`, or `plan(text, "environment.yml")`."""

    def plan(text, name="requirements.txt", groups="", kept=None, **extra):
        options = Options(files=(Path(f"{write(name, text)}{groups}"),), **extra)
        return Outcome(plan_request(options, facts, kept=kept))

    return plan
