"""Waiting for a job to start, and telling the user why it has not."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from envbuild.errors import ClusterError
from envbuild.export.cluster.channel import Channel
from envbuild.util.reporter import Reporter

_LONGEST_PAUSE = 30


@dataclass(frozen=True)
class Started:
    """A job that is ready for commands."""

    job: str
    node: str
    channel: Channel


class Wait:
    def __init__(self, minutes: int, reporter: Reporter) -> None:
        self._minutes, self._reporter = minutes, reporter
        self._state = ""

    def pauses(self) -> Iterator[float]:
        """Seconds between looks at the queue. They grow, since a scheduler has many users. Running out is an error."""
        end, pause = time.monotonic() + self._minutes * 60, 1.0
        while (left := end - time.monotonic()) > 0:
            yield min(pause, left)
            pause = min(pause * 1.3, _LONGEST_PAUSE)
        raise ClusterError(
            f"The job did not start in {self._minutes} min, and is withdrawn. {self._state}".rstrip()
            + " Ask for another part of the cluster, or give it longer with --wait MINUTES."
        )

    def tell(self, state: str | None) -> None:
        if state and state != self._state:
            self._state = state
            self._reporter.note(state)
