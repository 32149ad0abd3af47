"""Running jobs side by side, so that the first failure or Ctrl-C ends them all promptly."""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from envbuild.cache.content import Cache
from envbuild.errors import Abandoned, NetworkError

T = TypeVar("T")

_SECONDS_TO_STOP = 2


def run_all(jobs: Sequence[Callable[[], T]], cache: Cache, *, workers: int = 16) -> list[T]:
    """The jobs' results, in order. Not an executor, whose exit would wait on a thread stuck in a silent connection."""
    waiting = iter(list(enumerate(jobs)))
    results: dict[int, T] = {}
    outcomes: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

    def work() -> None:
        try:
            for number, job in waiting:
                cache.check_wanted()
                results[number] = job()
            outcomes.put(None)
        except BaseException as error:
            outcomes.put(error)

    threads = [threading.Thread(target=work, daemon=True) for _ in jobs[:workers]]
    try:
        for worker in threads:
            worker.start()
        for _ in threads:
            if error := _next(outcomes, cache):
                raise error
    except BaseException as ending:
        # If this call is itself a job that was stopped, the outer call has decided what to keep.
        cache.abandon(threads, keep_downloads=isinstance(ending, NetworkError | Abandoned))
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for worker in filter(threading.Thread.is_alive, threads):
            worker.join(max(0, deadline - time.monotonic()))
        raise
    return [results[number] for number in range(len(jobs))]


def _next(outcomes: queue.SimpleQueue[T], cache: Cache) -> T:
    """The next outcome. It polls, since on Windows Ctrl-C does not end a wait that has no timeout."""
    while True:
        cache.check_wanted()
        with suppress(queue.Empty):
            return outcomes.get(timeout=0.2)
