"""Where the user's `srun` or `kubectl` runs: on this machine, or on a login node over ssh."""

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
    ssh: str | None = None
    ssh_config: Path | None = None

    def line(self, words: Sequence[str]) -> list[str]:
        if not self.ssh:
            return list(words)
        return [*ssh_line(self.ssh, str(self.ssh_config) if self.ssh_config else None), shlex.join(words)]

    def check_has(self, program: str) -> None:
        if not self.ssh and not shutil.which(program):
            raise BadInput(
                f"There is no `{program}` command here. Run envbuild where it is, or name that machine with --ssh HOST."
            )

    def run(self, words: Sequence[str], stdin: str = "") -> str:
        """Return what a short command prints. Errors name only the program, since its options may hold a token."""
        name = f"`{words[0]}` on {self.ssh}" if self.ssh else f"`{words[0]}`"
        try:
            done = process.run(
                self.line(words),
                stdin=stdin,
                timeout=_DEADLINE,
                start_new_session=True,  # a terminal that closes must not end the command that cleans up
            )
        except subprocess.TimeoutExpired:
            raise ClusterError(f"{name} gave no answer in {_DEADLINE} s. Check your way to the cluster.") from None
        if done.returncode:
            raise ClusterError(f"{name} failed. Fix what it says, and run the command again:{last_lines(done.stderr)}")
        return done.stdout


def last_lines(output: str) -> str:
    """The end of a program's output, as indented lines that follow a sentence."""
    lines = filter(str.strip, output.splitlines())
    return "".join(f"\n  {line[:600]}" for line in list(lines)[-_LINES_SHOWN:])
