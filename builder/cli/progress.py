"""Steps and transfers on standard error: live bars on a terminal, plain lines in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from builder.events import Reporter
from builder.services import Services

if TYPE_CHECKING:
    from rich.progress import Progress


def open_services(*, offline: bool = False) -> Services:
    """Return the services of one command, which report to the console."""
    return Services(ConsoleReporter(), offline=offline)


class ConsoleReporter(Reporter):
    """Draws bars only while there is work going on, so that a command can print its results in between."""

    def __init__(self) -> None:
        self._is_terminal = bool(sys.stderr and sys.stderr.isatty())
        self._bars: Progress | None = None
        self._lock = threading.RLock()

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        if not self._is_terminal:
            self.note(f"{title} ...")
        start = time.monotonic()
        with self._bar(title, None):
            yield
        self.note(title + typer.style(f" took {time.monotonic() - start:.1f} s", dim=True))

    @contextmanager
    def transfer(self, title: str, size: int) -> Iterator[Callable[[int], None]]:
        with self._bar(f"  {title[:50]}", size) as advance:
            yield advance

    def note(self, text: str) -> None:
        with self._lock:
            if self._bars:
                from rich.text import Text

                self._bars.console.print(Text.from_ansi(text), soft_wrap=True)
            else:
                typer.echo(text, err=True)

    def warn(self, text: str) -> None:
        self.note(f"{typer.style('warning:', fg='yellow', bold=True)} {text}")

    @contextmanager
    def _bar(self, title: str, size: int | None) -> Iterator[Callable[[int], None]]:
        if not self._is_terminal:
            yield lambda done: None
            return
        from rich.filesize import decimal

        with self._lock:
            bars = self._bars = self._bars or _start_bars()
            task = bars.add_task(title, total=size, amount="")
        try:
            yield lambda done: bars.update(task, completed=done, amount=f"{decimal(done)}/{decimal(size or 0)}")
        finally:
            with self._lock:
                bars.remove_task(task)
                if not bars.tasks:
                    bars.stop()
                    self._bars = None


def _start_bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    bars = Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[amount]}"),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bars.start()
    return bars
