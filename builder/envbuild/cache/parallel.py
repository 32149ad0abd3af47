"""Running jobs in parallel threads, so that the first failure or Ctrl-C stops all of them promptly."""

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
    """Run the jobs in threads and return their results in order.

    A ThreadPoolExecutor is not used, because on exit it would wait for a thread that is blocked on the network.
    """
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
            if failure := _next(outcomes, cache):
                raise failure
    except BaseException as error:
        # If this call is itself a job that was stopped, the outer call has decided what to keep.
        cache.abandon(threads, keep_downloads=isinstance(error, NetworkError | Abandoned))
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for worker in filter(threading.Thread.is_alive, threads):
            worker.join(max(0, deadline - time.monotonic()))
        raise
    return [results[number] for number in range(len(jobs))]


def _next(outcomes: queue.SimpleQueue[T], cache: Cache) -> T:
    """Wait for the next outcome. This polls, because on Windows Ctrl-C cannot interrupt a wait with no timeout."""
    while True:
        cache.check_wanted()
        with suppress(queue.Empty):
            return outcomes.get(timeout=0.2)
