"""The fixtures that a team's own tests get."""

import subprocess
import sys

import pytest

OURS = """
def test_python(envbuild_host, envbuild_target):
    assert envbuild_host.check_output("%s -c %s", envbuild_target.python, "print(6 * 7)") == "42"
"""
WITH_THEIR_BUILDER = """
import sys

def test_report(envbuild_report):
    assert envbuild_report.failures[0].detail == "ImportError: broken"

def test_builder():
    import builder
    assert builder.THEIRS
    assert not [name for name in sys.modules if name.startswith("builder.")]
"""


def run_pytest(folder, *options):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *options]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


def test_a_team_adds_its_own_tests(tmp_path):
    (tmp_path / "test_ours.py").write_text(OURS)
    assert "1 passed" in run_pytest(tmp_path, f"--envbuild-interpreter={sys.executable}")
    assert "Give pytest --envbuild-image" in run_pytest(tmp_path)
    assert "is not a Python interpreter" in run_pytest(tmp_path, "--envbuild-interpreter=no-such-python")


@pytest.mark.parametrize(("path", "first_line"), [("builder.py", "import builder"), ("builder/__init__.py", "")])
def test_a_projects_own_builder_stays_its_own(tmp_path, path, first_line):
    project, venv = tmp_path / "project", tmp_path / "venv"
    (project / path).parent.mkdir(parents=True)
    (project / path).write_text("THEIRS = True")
    (project / "test_ours.py").write_text(first_line + OURS + WITH_THEIR_BUILDER)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/*/site-packages")) / "torch.py").write_text("raise ImportError('broken')")
    assert "3 passed" in run_pytest(project, f"--envbuild-interpreter={venv}")
