"""testinfra backends whose commands take input and have a deadline, which testinfra's own do not.

host.run("sort", stdin=b"b\\na\\n", deadline=5)
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import IO

from testinfra.backend.base import BaseBackend, CommandResult

from envbuild.errors import BadInput, NetworkError
from envbuild.runtime.engine.container import Container
from envbuild.util import process

DEADLINE = 300.0
TIMED_OUT = 124
"""The exit status of a command that ran past its deadline, as with timeout(1)."""
MAX_OUTPUT = 16_000_000
"""Of each stream, only this many last bytes are kept."""

_SSH_FAILED = 255
_SSH_HOST = re.compile(r"(?:ssh://)?((?:[\w.\\][\w.@\\-]*@)?)(?:\[([\w:.%]+)\]|(\w[\w.-]*))(?::(\d{1,5}))?")


class Backend(BaseBackend):  # type: ignore[misc]
    def run(self, command: str, *args: str, stdin: bytes = b"", deadline: float = DEADLINE) -> CommandResult:
        command = self.get_command(command, *args)
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            status = self.execute(command, stdin, stdout=stdout, stderr=stderr, deadline=deadline)
            if status is None:
                status = TIMED_OUT
                stderr.write(f"\nStopped at the deadline of {deadline:g} s.\n".encode())
            return self.result(status, command.encode(), _tail(stdout), _tail(stderr))

    def execute(self, command: str, stdin: bytes, stdout: IO[bytes], stderr: IO[bytes], deadline: float) -> int | None:
        """The exit status, or None after the deadline."""
        raise NotImplementedError

    def decode(self, data: bytes) -> str:
        return data.decode(errors="replace")


class ContainerBackend(Backend):
    NAME = "docker"

    def __init__(self, container: Container) -> None:
        super().__init__(container.name)
        self._container = container

    def execute(self, command: str, stdin: bytes, stdout: IO[bytes], stderr: IO[bytes], deadline: float) -> int | None:
        return self._container.execute(command, stdin, stdout=stdout.write, stderr=stderr.write, deadline=deadline)


class LocalBackend(Backend):
    NAME = "local"

    def __init__(self, variables: dict[str, str]) -> None:
        super().__init__("local")
        self._variables = variables

    def execute(self, command: str, stdin: bytes, stdout: IO[bytes], stderr: IO[bytes], deadline: float) -> int | None:
        return _spawn(command, stdin, deadline, stdout=stdout, stderr=stderr, env=self._variables)


class SshBackend(Backend):
    """The user's own `ssh`, with its configuration, keys and agent. It never asks for a password."""

    NAME = "ssh"

    def __init__(self, destination: str, config: str | None = None) -> None:
        super().__init__(destination)
        self._ssh = ssh_line(destination, config)

    def execute(self, command: str, stdin: bytes, stdout: IO[bytes], stderr: IO[bytes], deadline: float) -> int | None:
        status = _spawn([*self._ssh, command], stdin, deadline, stdout=stdout, stderr=stderr)
        if status == _SSH_FAILED:
            said = " ".join(self.decode(_tail(stderr)).strip().splitlines()[-2:])
            raise NetworkError(
                f"ssh to {self.hostname} failed: {said.rstrip('.')}. Make `ssh` reach it without asking anything "
                "(a known host key, and a key of yours or an agent), then run the command again."
            )
        return status


def ssh_line(destination: str, config: str | None) -> list[str]:
    """The words that run one more word, a shell command, on another machine."""
    if not (match := _SSH_HOST.fullmatch(destination)):
        # Not echoed: it may hold a password.
        raise BadInput("--ssh takes [USER@]HOST[:PORT], or a name from your ssh configuration, and no password.")
    if not (ssh := shutil.which("ssh")):
        raise BadInput("--ssh needs the `ssh` command. Install OpenSSH's client.")
    user, address, name, port = match.groups()
    line = [ssh, "-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=20", "-o", "ServerAliveInterval=30"]
    if config:
        line += ["-F", config]
    if port:
        line += ["-p", port]
    return [*line, user + (address or name)]


def _spawn(
    command: process.Command,
    stdin: bytes,
    deadline: float,
    *,
    stdout: IO[bytes],
    stderr: IO[bytes],
    env: dict[str, str] | None = None,
) -> int | None:
    status = None
    with process.start(
        command, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr, env=env, start_new_session=True
    ) as child:
        try:
            with suppress(subprocess.TimeoutExpired):
                child.communicate(stdin, timeout=deadline)
                status = child.returncode
        finally:
            if child.poll() is None:
                kill_with_children(child.pid)
    if status != 0:
        process.log_failure(command, status, _tail(stderr).decode(errors="replace"), env)
    return status


def kill_with_children(pid: int) -> None:
    if sys.platform == "win32":
        process.run(["taskkill", "/F", "/T", "/PID", str(pid)])
    else:
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)


def _tail(file: IO[bytes]) -> bytes:
    file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_OUTPUT))
    return file.read()
