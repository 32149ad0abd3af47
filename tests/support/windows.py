"""The tests that run on Windows. The others need Linux programs, shell scripts, signals or permissions.

To add a file, first run it with `pytest -p simulated_windows`.
"""

import sys

import pytest

PORTABLE = (
    "cli/test_progress.py",
    "diagnose/test_explain.py",
    "diagnose/test_log_shapes.py",
    "engine/test_holdings.py",
    "inputs/*",
    "lock/test_asked.py",
    "matrix/*",
    "model/*",
    "released/*",
    "render/test_dockerfile.py",
    "resolve/*",
    "tests/test_dependencies.py",
    "tests/test_user_files.py",
    "tests/test_redact.py",
    "verify/test_verify_report.py",
    "workspace/test_run_line.py",
)


def pytest_collection_modifyitems(items):
    if sys.platform == "win32":
        for item in items:
            if not any(map(item.path.match, PORTABLE)):
                item.add_marker(pytest.mark.skip(reason="not among the tests that run on Windows"))
