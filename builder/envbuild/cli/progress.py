"""Shows progress on standard error, as live bars on a terminal and as plain lines elsewhere."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from envbuild.cli.verbose import is_verbose
from envbuild.services import Services
from envbuild.util.reporter import Reporter

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.progress import Progress

_HEARTBEAT_SECONDS = 60
_HEARTBEAT_WIDTH = 200


def open_services(*, offline: bool = False) -> Services:
    """Return the services for one command, with progress reported to the console."""
    return Services(ConsoleReporter(verbose=is_verbose()), offline=offline)


class ConsoleReporter(Reporter):
    """Prints progress. Bars are drawn only while a step runs, so that a command can print results between steps."""

    def __init__(self, *, verbose: bool = False) -> None:
        self._verbose = verbose
        # rich draws nothing on a dumb terminal, which is what some CI services give a job.
        self._is_terminal = bool(sys.stderr and sys.stderr.isatty()) and os.environ.get("TERM") != "dumb"
        self._last_lines: dict[object, str] = {}
        """The latest output line of each running script, prefixed with the script's title."""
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
    def script(self, title: str) -> Iterator[Callable[[str], None]]:
        start, ended = time.monotonic(), threading.Event()
        last = ""

        def show(line: str) -> None:
            nonlocal last
            last = line.strip() or last
            if self._verbose:
                # The title tells parallel steps apart, and keeps a CI service from taking the line for a command.
                self.note(f"{title} | {line}")
            elif last:
                self._last_lines[show] = f"{title} | {last}"

        def print_heartbeats() -> None:  # CI services end a job that is silent for long
            while not ended.wait(_HEARTBEAT_SECONDS):
                so_far = f"{title}, {(time.monotonic() - start) / 60:.0f} min so far"
                self.note(f"{so_far} | {last[:_HEARTBEAT_WIDTH]}" if last else so_far)

        with self.step(title):
            if not self._is_terminal:
                threading.Thread(target=print_heartbeats, daemon=True).start()
            try:
                yield show
            finally:
                ended.set()
                self._last_lines.pop(show, None)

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
            yield lambda completed: None
            return
        from rich.filesize import decimal

        with self._lock:
            bars = self._bars = self._bars or _start_bars(self._last_lines)
            task = bars.add_task(title, total=size, amount="")
        try:
            yield lambda count: bars.update(task, completed=count, amount=f"{decimal(count)}/{decimal(size or 0)}")
        finally:
            with self._lock:
                bars.remove_task(task)
                if not bars.tasks:
                    bars.stop()
                    self._bars = None


def _start_bars(last_lines: dict[object, str]) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
    from rich.text import Text

    class WithLastLines(Progress):
        def get_renderables(self) -> Iterable["RenderableType"]:
            yield from super().get_renderables()
            for line in last_lines.copy().values():
                yield Text(f"  {line}", style="dim", no_wrap=True, overflow="ellipsis")

    bars = WithLastLines(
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
