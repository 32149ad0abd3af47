"""Asking git about a directory that may be a stranger's."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from envbuild.util import process

_DEADLINE = 60


def git(directory: Path, *words: str) -> str:
    """Ask git, or return nothing. A downloaded .git/config may name programs and servers, and none is used."""
    command = ["git", "--no-pager", "-c", "core.fsmonitor=false", "-C", str(directory), *words]
    variables = os.environ | {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
    with suppress(OSError, subprocess.SubprocessError):
        result = process.run(command, env=variables, timeout=_DEADLINE)
        result.check_returncode()
        return result.stdout
    return ""


def listed(directory: Path, *words: str) -> list[str]:
    """Ask git for a list. `words` start with the command."""
    return [line for line in git(directory, words[0], "-z", *words[1:]).split("\0") if line]
