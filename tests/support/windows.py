"""The tests that run on Windows. The others need Linux programs, shell scripts, signals or permissions.

To add a file, first run it with `pytest -p simulated_windows`.
"""

import sys

import pytest

PORTABLE = (
    "cli/test_progress.py",
    "diagnose/test_explain.py",
    "diagnose/test_log_shapes.py",
    "engine/test_known_layers.py",
    "readers/*",
    "locking/test_record_request.py",
    "tests/matrix/*",
    "model/*",
    "released/*",
    "render/test_dockerfile.py",
    "resolver/*",
    "tests/test_dependencies.py",
    "util/test_user_files.py",
    "util/test_redact.py",
    "checks/test_verify_report.py",
    "run/test_run_line.py",
)


def pytest_collection_modifyitems(items):
    if sys.platform == "win32":
        for item in items:
            if not any(map(item.path.match, PORTABLE)):
                item.add_marker(pytest.mark.skip(reason="not among the tests that run on Windows"))
