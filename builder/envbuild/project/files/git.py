"""Runs read-only git commands in a directory that may be untrusted."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from envbuild.util import process

_TIMEOUT_SECONDS = 60


def git(directory: Path, *arguments: str) -> str:
    """Run a git command and return its output, or an empty string if it fails.

    An untrusted .git/config can name programs to run and servers to contact, so those features are turned off.
    """
    command = ["git", "--no-pager", "-c", "core.fsmonitor=false", "-C", str(directory), *arguments]
    env = os.environ | {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
    with suppress(OSError, subprocess.SubprocessError):
        result = process.run(command, env=env, timeout=_TIMEOUT_SECONDS)
        result.check_returncode()
        return result.stdout
    return ""


def listed(directory: Path, *arguments: str) -> list[str]:
    """Run a git command that lists files, and return its entries. The first argument is the subcommand."""
    return [line for line in git(directory, arguments[0], "-z", *arguments[1:]).split("\0") if line]
