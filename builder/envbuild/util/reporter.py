"""How the library tells its caller what is going on. This base class says nothing; the CLI draws it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Reporter:
    """Every method may be called from any thread."""

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        """A named, timed piece of work."""
        yield

    @contextmanager
    def script(self, title: str) -> Iterator[Callable[[str], None]]:
        """A step that prints. Yields a function that takes each line, which must be safe to show."""
        with self.step(title):
            yield lambda line: None

    @contextmanager
    def transfer(self, title: str, size: int) -> Iterator[Callable[[int], None]]:
        """`size` bytes on the move. Yields a function that takes how many have arrived so far."""
        yield lambda done: None

    def note(self, text: str) -> None:
        """Something that the user may want to know."""

    def warn(self, text: str) -> None:
        """Something that the user should act on."""


SILENT = Reporter()
