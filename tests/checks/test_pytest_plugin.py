"""The fixtures that a team's own tests get."""

import subprocess
import sys

OURS = """
def test_python(envbuild_host, envbuild_target):
    assert envbuild_host.check_output("%s -c %s", envbuild_target.python, "print(6 * 7)") == "42"
"""
WITH_REPORT = """
def test_report(envbuild_report):
    assert envbuild_report.failures[0].detail == "ImportError: broken"
"""


def run_pytest(directory, *options):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *options]
    return subprocess.run(command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


def test_a_team_adds_its_own_tests(tmp_path):
    (tmp_path / "test_ours.py").write_text(OURS)
    assert "1 passed" in run_pytest(tmp_path, f"--envbuild-interpreter={sys.executable}")
    assert "Pass --envbuild-image" in run_pytest(tmp_path)
    assert "is not a Python interpreter" in run_pytest(tmp_path, "--envbuild-interpreter=no-such-python")


def test_the_report_fixture_has_the_failures(tmp_path):
    project, venv = tmp_path / "project", tmp_path / "venv"
    project.mkdir()
    (project / "test_ours.py").write_text(OURS + WITH_REPORT)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/*/site-packages")) / "torch.py").write_text("raise ImportError('broken')")
    assert "2 passed" in run_pytest(project, f"--envbuild-interpreter={venv}")
