"""Runs the commands that arrive on standard input, and ends the job once nobody is there to send any.

A line is a request as JSON, or empty as a sign of life. Any other line, or silence, ends it.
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
    faulthandler.cancel_dump_traceback_later()  # it guarded the wait for this file
    for number in (signal.SIGALRM, signal.SIGTERM):  # a container's first process gets only those that it handles
        signal.signal(number, lambda *_: _leave(1))
    signal.alarm(silence)
    _reply({"job": os.environ.get("SLURM_JOB_ID"), "node": os.environ.get("SLURMD_NODENAME")})
    for line in sys.stdin:
        signal.alarm(silence)
        if line.startswith("{"):
            threading.Thread(target=_answer, args=(json.loads(line),)).start()
        elif line.strip():
            break
    _leave(0)


def _answer(options: Dict[str, Any]) -> None:
    try:
        _reply(_run(**options))
    except OSError as error:
        sys.stderr.write(f"A command could not be run on the node: {error}\n")
        sys.stderr.flush()
        _leave(1)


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


def _leave(status: int) -> None:
    for group in _running.copy():
        _kill(group)
    os._exit(status)
