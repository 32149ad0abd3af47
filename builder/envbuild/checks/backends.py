"""testinfra backends that run commands locally, in a container or over ssh.

Unlike testinfra's own backends, these accept standard input and a timeout in seconds:

    host.run("sort", stdin=data, deadline=5)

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
"""The exit status of a command that ran past its deadline. timeout(1) uses the same value."""
MAX_OUTPUT = 16_000_000
"""The number of bytes kept from the end of a command's standard output, and likewise of its standard error."""

_SSH_FAILED = 255
_SSH_HOST = re.compile(r"(?:ssh://)?((?:[\w.\\][\w.@\\-]*@)?)(?:\[([\w:.%]+)\]|(\w[\w.-]*))(?::(\d{1,5}))?")


class Backend(BaseBackend):  # type: ignore[misc]
    """The base class of testinfra backends that support standard input and a deadline."""

    def run(self, command: str, *args: str, stdin: bytes = b"", deadline: float = DEADLINE) -> CommandResult:
        command = self.get_command(command, *args)
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            status = self.execute(command, stdin, stdout=stdout, stderr=stderr, deadline=deadline)
            if status is None:
                status = TIMED_OUT
                stderr.write(f"\nStopped at the deadline of {deadline:g} s.\n".encode())
            return self.result(status, command.encode(), _tail(stdout), _tail(stderr))

    def execute(self, command: str, stdin: bytes, stdout: IO[bytes], stderr: IO[bytes], deadline: float) -> int | None:
        """Run a shell command and return its exit status, or None if the command was stopped at the deadline."""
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

    def __init__(self, env: dict[str, str]) -> None:
        super().__init__("local")
        self._env = env

    def execute(self, command: str, stdin: bytes, stdout: IO[bytes], stderr: IO[bytes], deadline: float) -> int | None:
        return _spawn(command, stdin, deadline, stdout=stdout, stderr=stderr, env=self._env)


class SshBackend(Backend):
    """Runs commands with the user's own `ssh`, including its configuration, keys and agent. It never prompts."""

    NAME = "ssh"

    def __init__(self, destination: str, config: str | None = None) -> None:
        super().__init__(destination)
        self._ssh = ssh_line(destination, config)

    def execute(self, command: str, stdin: bytes, stdout: IO[bytes], stderr: IO[bytes], deadline: float) -> int | None:
        status = _spawn([*self._ssh, command], stdin, deadline, stdout=stdout, stderr=stderr)
        if status == _SSH_FAILED:
            message = " ".join(self.decode(_tail(stderr)).strip().splitlines()[-2:])
            raise NetworkError(
                f"ssh to {self.hostname} failed: {message.rstrip('.')}. Set up `ssh` to connect without prompting "
                "(accept the host key, and use an SSH key or agent), then run the command again."
            )
        return status


def ssh_line(destination: str, config: str | None) -> list[str]:
    """Return the `ssh` command line for a destination. The caller appends the remote shell command as one argument."""
    if not (match := _SSH_HOST.fullmatch(destination)):
        # The destination is left out of the message because it may contain a password.
        raise BadInput("--ssh takes [USER@]HOST[:PORT], or a name from your ssh configuration, without a password.")
    if not (ssh := shutil.which("ssh")):
        raise BadInput("--ssh needs the `ssh` command. Install OpenSSH's client.")
    user, address, name, port = match.groups()
    argv = [ssh, "-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=20", "-o", "ServerAliveInterval=30"]
    if config:
        argv += ["-F", config]
    if port:
        argv += ["-p", port]
    return [*argv, user + (address or name)]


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
