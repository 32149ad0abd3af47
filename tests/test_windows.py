"""What can be checked of the Windows CI job on another system."""

import subprocess
import sys
from pathlib import Path

import pytest
from windows import PORTABLE

TESTS = Path(__file__).parent


def test_each_pattern_names_a_test_file():
    files = list(TESTS.rglob("test_*.py"))
    assert [pattern for pattern in PORTABLE if not any(file.match(pattern) for file in files)] == []


@pytest.mark.slow
def test_every_test_file_is_collected_without_posix():
    line = [sys.executable, "-m", "pytest", "-p", "simulated_windows", "-n", "0", "--collect-only", "-qq"]
    done = subprocess.run(line, cwd=TESTS.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
