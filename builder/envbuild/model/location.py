"""The location of something that the user wrote: a line of a file, or a command-line option."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from envbuild.util.redact import redact
from envbuild.util.text import printable

_LONGEST_TEXT = 200


@dataclass(frozen=True)
class Location:
    file: str
    """The path of a file, or the name of an option such as `--with`. An option has no line number."""
    line: int | None = None
    text: str = ""
    """The text at this location. It may be printed, so secrets and terminal control codes are removed."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", one_line(self.text)[:_LONGEST_TEXT])

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Note:
    """The reason why a line of the user's input was left out or modified."""

    location: Location
    reason: str


def one_line(text: str) -> str:
    """Return untrusted text on one line, without secrets or terminal control codes."""
    return printable(redact(" ".join(text.split())))


def some_of(items: Sequence[object], limit: int = 12, *, separator: str = ", ") -> str:
    """Join the first few items, each made safe to print, and count the rest."""
    shown = separator.join(one_line(str(item)) for item in items[:limit])
    if len(items) <= limit:
        return shown
    return f"{shown}{separator.removeprefix(',')}and {len(items) - limit} more"


def listing(locations: Iterable[Location]) -> str:
    """Format locations as an indented table. Each row starts with a line break."""
    ordered = sorted(set(locations), key=lambda location: (location.file, location.line or 0, location.text))
    width = max((len(str(location)) for location in ordered), default=0)
    return "".join(f"\n  {location!s:<{width}}  {location.text}" for location in ordered)
