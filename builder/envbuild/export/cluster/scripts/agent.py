"""Runs the commands that arrive on standard input, and ends the job when envbuild is no longer connected.

Each line is a JSON request, or an empty heartbeat. Any other line, or a long silence, ends the job.
"""

import base64
import faulthandler
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import IO, Any, Dict, Set

MARK = "@envbuild-agent "

_running: Set[int] = set()


def serve(silence: int) -> None:
    """Run requests until the input ends, or until no line arrives for `silence` seconds."""
    faulthandler.cancel_dump_traceback_later()  # this timeout covered only the wait for this script's source
    for number in (signal.SIGALRM, signal.SIGTERM):  # process 1 of a container ignores signals with no handler
        signal.signal(number, lambda *_: _exit(1))
    signal.alarm(silence)
    _reply({"job": os.environ.get("SLURM_JOB_ID"), "node": os.environ.get("SLURMD_NODENAME")})
    for line in sys.stdin:
        signal.alarm(silence)
        if line.startswith("{"):
            threading.Thread(target=_handle, args=(json.loads(line),)).start()
        elif line.strip():
            break
    _exit(0)


def _handle(request: Dict[str, Any]) -> None:
    try:
        _reply(_run(**request))
    except OSError as error:
        sys.stderr.write(f"A command could not be run on the node: {error}\n")
        sys.stderr.flush()
        _exit(1)


def _run(command: str, stdin: str, deadline: float, keep: int) -> Dict[str, Any]:
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        process = subprocess.Popen(
            command.encode(), shell=True, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr, start_new_session=True
        )
        _running.add(process.pid)
        try:
            process.communicate(base64.b64decode(stdin), timeout=deadline)
        except subprocess.TimeoutExpired:
            _kill(process.pid)
        _running.discard(process.pid)
        return {"status": process.returncode, "stdout": _tail(stdout, keep), "stderr": _tail(stderr, keep)}


def _tail(file: IO[bytes], keep: int) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - keep))
    return base64.b64encode(file.read()).decode()


def _reply(message: Dict[str, Any]) -> None:
    sys.stdout.write("\n" + MARK + json.dumps(message) + "\n")
    sys.stdout.flush()


def _kill(group: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)


def _exit(status: int) -> None:
    for group in _running.copy():
        _kill(group)
    os._exit(status)
