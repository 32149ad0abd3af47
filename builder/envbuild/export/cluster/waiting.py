"""Waits for a cluster job to start, and tells the user why it is still queued."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from envbuild.errors import ClusterError
from envbuild.export.cluster.channel import Channel
from envbuild.util.reporter import Reporter

_LONGEST_PAUSE = 30


@dataclass(frozen=True)
class Started:
    """A job that has started and is ready for commands."""

    job: str
    node: str
    channel: Channel


class Wait:
    """The time limit for a job to start, and the job's last known state."""

    def __init__(self, minutes: int, reporter: Reporter) -> None:
        self._minutes, self._reporter = minutes, reporter
        self._state = ""

    def pauses(self) -> Iterator[float]:
        """Yield the seconds to wait before each poll of the queue, and raise `ClusterError` when the time is up.

        The pauses grow, to limit the load on a shared scheduler.
        """
        end, pause = time.monotonic() + self._minutes * 60, 1.0
        while (left := end - time.monotonic()) > 0:
            yield min(pause, left)
            pause = min(pause * 1.3, _LONGEST_PAUSE)
        raise ClusterError(
            f"The job did not start in {self._minutes} min, and was cancelled. {self._state}".rstrip()
            + " Choose other nodes, or allow more time with --wait MINUTES."
        )

    def tell(self, state: str | None) -> None:
        """Report the job's state to the user, if it has changed."""
        if state and state != self._state:
            self._state = state
            self._reporter.note(state)
