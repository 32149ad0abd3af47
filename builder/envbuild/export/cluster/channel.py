"""Runs commands on a cluster node through the standard streams of one `srun` or `kubectl attach`.

All checks therefore share one wait in the queue, one GPU and one container start. The job ends when its input closes.
"""

import base64
import json
import queue
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

import msgspec

from envbuild.checks.backends import MAX_OUTPUT, Backend, kill_with_children
from envbuild.checks.target import quote_path
from envbuild.errors import ClusterError
from envbuild.export.cluster.gateway import last_lines
from envbuild.export.cluster.scripts import agent
from envbuild.util import process

T = TypeVar("T")

ENDED = "@envbuild-ended"
"""A marker line that signals the end of the job's output, in case another process keeps the stream open."""
QUIT = "quit"

_HEARTBEAT = 10
_SILENCE_LIMIT = 120
_GRACE = 60
_LOAD_AGENT = "import faulthandler, sys; faulthandler.dump_traceback_later(300, exit=True); exec(eval(input()))"


class Greeting(msgspec.Struct):
    """The agent's first message, with the job id and node name that Slurm gave it. Both are None on Kubernetes."""

    job: str | None
    node: str | None


class _Reply(msgspec.Struct):
    status: int | None
    stdout: bytes
    stderr: bytes


def agent_command(interpreter: str | None) -> tuple[str, ...]:
    """Return the command that a job must run so that a `Channel` can send commands to it.

    `interpreter` is the path of a Python interpreter or environment on the node.
    """
    path = quote_path(interpreter or "")
    pythons = f"{path}/bin/python {path}" if interpreter else "python3 python"
    script = (
        f'for python in {pythons}; do [ -f "$(command -v "$python")" ] && exec "$python" -I -c "$0"; done; '
        "echo 'There is no such Python on the node. Name it with --interpreter PATH.' >&2; exit 127"
    )
    return "/bin/sh", "-c", script, _LOAD_AGENT


class Channel(Backend):
    """A testinfra backend that sends commands to the agent in a cluster job (scripts/agent.py)."""

    NAME = "cluster"

    def __init__(self, argv: Sequence[str], errors: IO[bytes]) -> None:
        super().__init__("node")
        self._argv, self._errors = argv, errors
        pipe = subprocess.PIPE
        self._process = process.start(argv, stdin=pipe, stdout=pipe, stderr=errors, start_new_session=True)
        self._outbox: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._inbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._greeted = False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        threading.Thread(target=self._write, daemon=True).start()
        self._outbox.put(ascii(f"{Path(agent.__file__).read_text('utf-8')}\nserve({_SILENCE_LIMIT})"))

    def greeting(self, seconds: float) -> Greeting | None:
        """Wait up to `seconds` for the job to start.

        Return the agent's greeting, or None if the job has not started.
        """
        greeting = self._receive(Greeting, seconds)
        self._greeted = greeting is not None
        return greeting

    def execute(self, command: str, stdin: bytes, stdout: IO[bytes], stderr: IO[bytes], deadline: float) -> int | None:
        request = {"command": command, "stdin": base64.b64encode(stdin).decode(), "deadline": deadline}
        self._outbox.put(json.dumps(request | {"keep": MAX_OUTPUT}))
        if not (reply := self._receive(_Reply, deadline + _SILENCE_LIMIT)):
            raise self._failure("The node stopped responding")
        stdout.write(reply.stdout)
        stderr.write(reply.stderr)
        return reply.status

    def close(self) -> None:
        if self._greeted:  # a job that ends by itself is recorded as completed, and not as cancelled
            self._outbox.put(QUIT)
            self._reader.join(_GRACE)
        self._outbox.put(None)
        try:
            self._process.wait(_GRACE)
        except subprocess.TimeoutExpired:
            kill_with_children(self._process.pid)
            self._process.wait()

    def _receive(self, kind: type[T], seconds: float) -> T | None:
        try:
            message = self._inbox.get(timeout=seconds)
        except queue.Empty:
            return None
        if message is None:
            self.close()  # wait until all of the program's error output has arrived
            raise self._failure(
                "The job, or the connection to it, ended during the checks"
                if self._greeted
                else "The job did not start"
            )
        try:
            return msgspec.json.decode(message, type=kind)
        except msgspec.MsgspecError:
            raise self._failure("The node's response was cut short or garbled") from None

    def _failure(self, what: str) -> ClusterError:
        self._errors.seek(0)
        output = last_lines(self._errors.read().decode(errors="replace"))
        process.log_failure(self._argv, self._process.poll(), output)
        advice = f"Fix the error below, and run the command again:{output}" if output else "Run the command again."
        return ClusterError(f"{what}, so the environment was not verified. {advice}")

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:  # a site's prolog and a login script may print too
                if line.startswith(agent.MARK.encode()):
                    self._inbox.put(line[len(agent.MARK) :])
                elif line.rstrip().endswith(ENDED.encode()):
                    break
        self._inbox.put(None)

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as stream:  # the reader reports a broken pipe
            while (line := self._next_line()) is not None:
                stream.write(f"{line}\n".encode())
                stream.flush()

    def _next_line(self) -> str | None:
        try:
            return self._outbox.get(timeout=_HEARTBEAT)
        except queue.Empty:
            return ""


@contextmanager
def open_channel(argv: Sequence[str]) -> Iterator[Channel]:
    """Run `argv`, a program that connects to a job running `agent_command`, and yield a channel to that job.

    The program gets its own session, so that Ctrl-C does not stop it before it has cleaned up.
    """
    with tempfile.TemporaryFile("a+b") as errors:
        channel = Channel(argv, errors)
        try:
            yield channel
        finally:
            channel.close()
