"""The interface through which the library reports progress to its caller."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Reporter:
    """Receives progress and messages. This base class ignores them, and the command line's subclass prints them.

    `step`, `script` and `transfer` are context managers, so decorate an override of them with `@contextmanager`.
    Every method may be called from any thread.
    """

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        """Mark the start and the end of a named piece of work."""
        yield

    @contextmanager
    def script(self, title: str) -> Iterator[Callable[[str], None]]:
        """Mark a step that produces output. Yields a function to call with each line, which must contain no secrets."""
        with self.step(title):
            yield lambda line: None

    @contextmanager
    def transfer(self, title: str, size: int) -> Iterator[Callable[[int], None]]:
        """Mark a download or upload of `size` bytes. Yields a function to call with the bytes transferred so far."""
        yield lambda transferred: None

    def note(self, text: str) -> None:
        """Report information that needs no action."""

    def warn(self, text: str) -> None:
        """Report a problem that the user should act on."""


SILENT = Reporter()
