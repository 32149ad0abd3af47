"""Runs the user's `srun` or `kubectl`, either on this machine or on a login node over ssh."""

import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from envbuild.checks.backends import ssh_line
from envbuild.errors import BadInput, ClusterError
from envbuild.util import process

_DEADLINE = 120
_LINES_SHOWN = 8


@dataclass(frozen=True)
class Gateway:
    """The machine that has the cluster's client programs: the ssh host `ssh`, or this machine if `ssh` is None."""

    ssh: str | None = None
    ssh_config: Path | None = None

    def command(self, argv: Sequence[str]) -> list[str]:
        """Return the command that runs `argv` here, or over ssh on the cluster's login node."""
        if not self.ssh:
            return list(argv)
        return [*ssh_line(self.ssh, str(self.ssh_config) if self.ssh_config else None), shlex.join(argv)]

    def check_has(self, program: str) -> None:
        """Raise `BadInput` if the gateway is this machine and `program` is not on PATH."""
        if not self.ssh and not shutil.which(program):
            raise BadInput(
                f"There is no `{program}` command here. Run envbuild on a machine that has it, or name that machine "
                "with --ssh HOST."
            )

    def run(self, argv: Sequence[str], stdin: str = "") -> str:
        """Run a short command and return its output.

        Errors name only the program, since its options may hold a token.
        """
        name = f"`{argv[0]}` on {self.ssh}" if self.ssh else f"`{argv[0]}`"
        try:
            result = process.run(
                self.command(argv),
                stdin=stdin,
                timeout=_DEADLINE,
                start_new_session=True,  # a terminal that closes must not end the command that cleans up
            )
        except subprocess.TimeoutExpired:
            raise ClusterError(
                f"{name} did not finish in {_DEADLINE} s. Check your connection to the cluster."
            ) from None
        if result.returncode:
            raise ClusterError(
                f"{name} failed. Fix the error below, and run the command again:{last_lines(result.stderr)}"
            )
        return result.stdout


def last_lines(output: str) -> str:
    """Format the last lines of a program's output as an indented block that can be appended to a message."""
    lines = filter(str.strip, output.splitlines())
    return "".join(f"\n  {line[:600]}" for line in list(lines)[-_LINES_SHOWN:])
