"""Whether a command's program can start."""

import sys
from pathlib import Path

import pytest

from envbuild.checks.scripts import program

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the script runs in an image")


def problem_of(name):
    path = str(Path(name).absolute()) if "/" in name else None
    step = {
        "number": "0",
        "kind": "program",
        "target": name,
        "path": path,
        "directory": None,
        "search_path": None,
        "interpreter": None,
    }
    found = program.main([step], str(Path.cwd()))["0"]["problem"]
    return found and found[0]


@pytest.mark.parametrize(
    ("text", "mode", "problem"),
    [
        (b"#!/bin/sh\n", 0o755, None),
        (b"#!/usr/bin/env sh\n", 0o755, None),
        (b"#!/bin/sh\n", 0o644, "mode"),
        (b"#!/bin/sh\r\n", 0o755, "interpreter"),
        (b"#!/usr/bin/env no-such-shell\n", 0o755, "interpreter"),
        (b"echo\n", 0o755, "interpreter"),
    ],
)
def test_a_script(write, text, mode, problem):
    write("job", text).chmod(mode)
    assert problem_of("./job") == problem


def test_a_name_is_looked_up_on_the_path_alone(write):
    write("job", "#!/bin/sh\n").chmod(0o755)
    assert [problem_of(name) for name in ("job", "sh")] == ["no-program", None]
