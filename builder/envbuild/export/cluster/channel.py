"""Commands on a node, sent through the standard streams of one `srun` or `kubectl attach`.

So all checks share one place in the queue, one card and one start of the image, and the job ends with its input.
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
"""A line that stands for the end of the output, where something else keeps that open."""
QUIT = "quit"

_HEARTBEAT = 10
_SILENCE = 120
_GRACE = 60
_LOAD_AGENT = "import faulthandler, sys; faulthandler.dump_traceback_later(300, exit=True); exec(eval(input()))"


class Greeting(msgspec.Struct):
    """What Slurm has told the agent of where it runs."""

    job: str | None
    node: str | None


class _Answer(msgspec.Struct):
    status: int | None
    stdout: bytes
    stderr: bytes


def agent_command(interpreter: str | None) -> tuple[str, ...]:
    """What a job must run to be the far end of a channel. `interpreter` may be an environment's directory."""
    path = quote_path(interpreter or "")
    pythons = f"{path}/bin/python {path}" if interpreter else "python3 python"
    script = (
        f'for python in {pythons}; do [ -f "$(command -v "$python")" ] && exec "$python" -I -c "$0"; done; '
        "echo 'There is no such Python on the node. Name it with --interpreter PATH.' >&2; exit 127"
    )
    return "/bin/sh", "-c", script, _LOAD_AGENT


class Channel(Backend):
    NAME = "cluster"

    def __init__(self, child: subprocess.Popen[bytes], errors: IO[bytes]) -> None:
        super().__init__("node")
        self._process, self._errors = child, errors
        self._outbox: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._inbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._greeted = False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        threading.Thread(target=self._write, daemon=True).start()
        self._outbox.put(ascii(f"{Path(agent.__file__).read_text('utf-8')}\nserve({_SILENCE})"))

    def greeting(self, seconds: float) -> Greeting | None:
        """Wait for the job to start, and return None if it has not yet."""
        greeting = self._receive(Greeting, seconds)
        self._greeted = greeting is not None
        return greeting

    def execute(self, command: str, stdin: bytes, stdout: IO[bytes], stderr: IO[bytes], deadline: float) -> int | None:
        options = {"command": command, "stdin": base64.b64encode(stdin).decode(), "deadline": deadline}
        self._outbox.put(json.dumps(options | {"keep": MAX_OUTPUT}))
        if not (answer := self._receive(_Answer, deadline + _SILENCE)):
            raise self._failure("The node stopped answering")
        stdout.write(answer.stdout)
        stderr.write(answer.stderr)
        return answer.status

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
            self.close()  # so that all which it has to say has arrived
            raise self._failure(
                "The job, or the connection to it, ended during the checks"
                if self._greeted
                else "The job did not start"
            )
        try:
            return msgspec.json.decode(message, type=kind)
        except msgspec.MsgspecError:
            raise self._failure("The node's answer was cut short or garbled") from None

    def _failure(self, what: str) -> ClusterError:
        self._errors.seek(0)
        said = last_lines(self._errors.read().decode(errors="replace"))
        advice = f"Fix what the cluster says, and run the command again:{said}" if said else "Run the command again."
        return ClusterError(f"{what}, so nothing is proven. {advice}")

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
        with suppress(OSError), self._process.stdin as stream:  # the reader tells of a broken pipe
            while (line := self._next_line()) is not None:
                stream.write(f"{line}\n".encode())
                stream.flush()

    def _next_line(self) -> str | None:
        try:
            return self._outbox.get(timeout=_HEARTBEAT)
        except queue.Empty:
            return ""


@contextmanager
def open_channel(line: Sequence[str]) -> Iterator[Channel]:
    """Start a program whose streams lead to `agent_command`. Signals do not reach it, so that it can clean up."""
    with tempfile.TemporaryFile("a+b") as errors:
        pipe = subprocess.PIPE
        channel = Channel(process.start(line, stdin=pipe, stdout=pipe, stderr=errors, start_new_session=True), errors)
        try:
            yield channel
        finally:
            channel.close()
