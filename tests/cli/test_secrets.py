"""A secret that is typed in the wrong place is not echoed."""

import pytest

ADDRESS = "https://me:hunter2@files.example/h.zip"


@pytest.mark.parametrize(
    "words",
    [
        ("run", "tf", "--with", f"h @ {ADDRESS}", "python"),
        ("resolve", ADDRESS),
        ("resolve", "-f", ADDRESS),
        ("resolve", "tf", "--base", "me:hunter2@registry.example/base"),
    ],
)
def test_an_error_has_no_login(envbuild, words):
    result = envbuild(*words)
    assert result.returncode == 2
    assert "hunter2" not in result.stdout + result.stderr
