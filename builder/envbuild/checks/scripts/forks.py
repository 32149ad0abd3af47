"""Runs functions in forked processes, a few at a time and each with a deadline."""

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

Facts = Dict[str, Any]

_MOST_AT_ONCE = 4  # each may load a framework, which takes a gigabyte
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.002, 0.05  # seconds
_KEPT_OUTPUT = 8000
_answer_file: Any = None


def answer(facts: Facts) -> NoReturn:
    """End this fork at once, with `facts` as its result."""
    _answer_file.write(json.dumps(facts).encode())
    _answer_file.flush()
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
    os._exit(0)


class Fork:
    """A process that runs one function."""

    def __init__(self, function: Callable[[], Facts], deadline: float) -> None:
        self._answer, self._output = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self._started, self._deadline = time.monotonic(), deadline
        self._pid = os.fork()
        if self._pid == 0:
            self._run(function)

    def _run(self, function: Callable[[], Facts]) -> NoReturn:
        global _answer_file
        _answer_file = self._answer
        try:
            os.setpgid(0, 0)
            signal.alarm(int(self._deadline) + 5)  # in case the parent is gone by then
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(self._output.fileno(), 1)
            os.dup2(self._output.fileno(), 2)
            faulthandler.enable(2, all_threads=False)
            answer(function())
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def poll(self) -> Optional[Facts]:
        """The function's result with its CPU `seconds` and its `log`, or None while it runs.

        A process that gave no result has `timed_out`, `signal` or `exit_status` instead.
        """
        seconds = time.monotonic() - self._started
        ended, status, usage = os.wait4(self._pid, os.WNOHANG)
        if not ended and seconds < self._deadline:
            return None
        with suppress(OSError):
            os.killpg(self._pid, signal.SIGKILL)  # with whatever it started
        with self._answer, self._output:
            self._answer.seek(0)
            written = self._answer.read()
            facts: Facts
            if not ended:
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)
                facts = {"timed_out": self._deadline}
            elif os.WIFSIGNALED(status):
                facts = {"signal": os.WTERMSIG(status)}
            elif written:
                facts = json.loads(written.decode())
            else:
                facts = {"exit_status": os.WEXITSTATUS(status)}
            self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - _KEPT_OUTPUT))
            return dict(
                facts, seconds=usage.ru_utime + usage.ru_stime, log=self._output.read().decode(errors="replace")
            )


def cores() -> int:
    return min(_MOST_AT_ONCE, len(os.sched_getaffinity(0)))


def as_they_end(forks: Iterable[Tuple[str, Fork]]) -> Iterator[Tuple[str, Facts]]:
    """Each fork's key and result. `forks` is asked for another, and so starts it, only when a core is free."""
    waiting = iter(forks)
    running: List[Tuple[str, Fork]] = []
    pause = _SHORTEST_PAUSE
    while True:
        started = next(waiting, None) if len(running) < cores() else None
        if started:
            running.append(started)
            pause = _SHORTEST_PAUSE
            continue
        if not running:
            return
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
        for key, fork in list(running):
            facts = fork.poll()
            if facts is not None:
                running.remove((key, fork))
                yield key, facts
