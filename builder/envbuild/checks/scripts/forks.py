"""Runs functions in forked processes, a few at a time and each with a timeout."""

import faulthandler
import json
import os
import signal
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from typing import Any, Callable, Dict, Iterable, Iterator, List, NoReturn, Optional, Tuple

Result = Dict[str, Any]

_MAX_PARALLEL = 4  # each may load a framework, which takes a gigabyte
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.002, 0.05  # seconds
_KEPT_OUTPUT = 8000
_result_file: Any = None


def exit_with(result: Result) -> NoReturn:
    """End the current forked process immediately, and pass `result` to the parent."""
    _result_file.write(json.dumps(result).encode())
    _result_file.flush()
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
    os._exit(0)


class Fork:
    """A forked process that runs one function."""

    def __init__(self, function: Callable[[], Result], deadline: float) -> None:
        self._result, self._output = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self._started, self._deadline = time.monotonic(), deadline
        self._pid = os.fork()
        if self._pid == 0:
            self._run(function)

    def _run(self, function: Callable[[], Result]) -> NoReturn:
        global _result_file
        _result_file = self._result
        try:
            os.setpgid(0, 0)
            signal.alarm(int(self._deadline) + 5)  # in case the parent is gone by then
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(self._output.fileno(), 1)
            os.dup2(self._output.fileno(), 2)
            faulthandler.enable(2, all_threads=False)
            exit_with(function())
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def poll(self) -> Optional[Result]:
        """Return the function's result, or None if the process is still running.

        The result also has the CPU time as `seconds` and the output as `log`. If the process ended without a result,
        the dictionary has `timed_out`, `signal` or `exit_status` instead.
        """
        seconds = time.monotonic() - self._started
        ended, status, usage = os.wait4(self._pid, os.WNOHANG)
        if not ended and seconds < self._deadline:
            return None
        with suppress(OSError):
            os.killpg(self._pid, signal.SIGKILL)  # including its child processes
        with self._result, self._output:
            self._result.seek(0)
            written = self._result.read()
            result: Result
            if not ended:
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)
                result = {"timed_out": self._deadline}
            elif os.WIFSIGNALED(status):
                result = {"signal": os.WTERMSIG(status)}
            elif written:
                result = json.loads(written.decode())
            else:
                result = {"exit_status": os.WEXITSTATUS(status)}
            self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - _KEPT_OUTPUT))
            return dict(
                result, seconds=usage.ru_utime + usage.ru_stime, log=self._output.read().decode(errors="replace")
            )


def cores() -> int:
    return min(_MAX_PARALLEL, len(os.sched_getaffinity(0)))


def as_completed(forks: Iterable[Tuple[str, Fork]]) -> Iterator[Tuple[str, Result]]:
    """Yield each process's key and result as it finishes.

    `forks` should be a generator. It is advanced, which starts the next process, only when a CPU core is free.
    """
    pending = iter(forks)
    running: List[Tuple[str, Fork]] = []
    pause = _SHORTEST_PAUSE
    while True:
        started = next(pending, None) if len(running) < cores() else None
        if started:
            running.append(started)
            pause = _SHORTEST_PAUSE
            continue
        if not running:
            return
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
        for key, fork in list(running):
            result = fork.poll()
            if result is not None:
                running.remove((key, fork))
                yield key, result
