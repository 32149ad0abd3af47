"""Applying an operation to each image of a list. One image's failure does not stop the others."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from envbuild.ci.entries import ListedImage
from envbuild.errors import EnvbuildError, NoEngine, from_os_error
from envbuild.model.report import Check, Level, Report
from envbuild.util.reporter import Reporter


@dataclass(frozen=True)
class ImageOutcome:
    """The result of the operation for one image."""

    name: str
    result: str
    detail: str = ""
    level: Level | None = None
    exit_status: int = 0
    report: Report | None = None
    seconds: float = 0

    @property
    def checks(self) -> Report:
        """The report to write as JUnit XML. An image that was not checked must not look like one that passed."""
        if self.report and self.report.checks:
            return self.report
        if self.exit_status:
            return Report("failed", (Check("make", "failed", self.detail),))
        return Report("unverified", (Check("verify", "skipped", self.detail),))


def for_each(
    entries: Sequence[ListedImage], work: Callable[[ListedImage], ImageOutcome], reporter: Reporter
) -> Iterator[ImageOutcome]:
    """Run `work` on each entry and yield its timed outcome. An error becomes a failed outcome."""
    for number, entry in enumerate(entries, 1):
        reporter.note(f"[{number}/{len(entries)}] {entry.name}")
        start = time.monotonic()
        try:
            outcome = work(entry)
        except (EnvbuildError, OSError) as caught:
            if isinstance(caught, NoEngine) and number == 1:
                raise
            error = from_os_error(caught) if isinstance(caught, OSError) else caught
            reporter.warn(error.message)
            outcome = ImageOutcome(entry.name, "failed", error.message, exit_status=error.exit_status)
        yield replace(outcome, seconds=time.monotonic() - start)
