"""Whether a command's program can start."""

import sys

import pytest

from builder.verify.scripts import program

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the script runs in an image")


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
    assert program.main("./job") == {"problem": problem}


def test_a_name_is_sought_on_the_path_alone(write):
    write("job", "#!/bin/sh\n").chmod(0o755)
    assert [program.main(name)["problem"] for name in ("job", "sh")] == ["missing", None]
