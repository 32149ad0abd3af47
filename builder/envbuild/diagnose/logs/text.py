"""Reads a log as overlapping windows of cleaned text, so that memory use does not grow with the log's size."""

import io
import re
import string
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import TextIO

from envbuild.util.redact import redact
from envbuild.util.text import encoding_of, printable, without_escapes

WINDOW = 1 << 18
OVERLAP = 6000
"""How many characters consecutive windows share. It exceeds the longest text that a phrase can match."""
_LONGEST_QUOTE = 600
_LONGEST_NAME = 300
_BLOCK = 256

# ESC itself is often lost, or drawn as an arrow or spelled out, on the way into a report.
_SPELLED_ESCAPES = re.compile(r"(?:←|␛|\^\[|\\x1b|\\u001b|\\033|#033)?\[\d{1,3}(?:;\d{1,3}){0,9}m")
_PREFIXES = re.compile(
    r"""\n[ \t]{0,40}(?:(?:
        \[?(?:\d{4}[-/]\d\d[-/]\d\d[T\ ]|\d\d/\d\d/\d{4}\ )?\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?\]?:?
      | [A-Z][a-z]{2}\ [\ \d]\d\ \d\d:\d\d:\d\d(?:\ \S{1,64}\ \S{1,64}\[\d{1,9}\]:)?  # syslog
      | \[\ {0,8}\d{1,10}\.\d{1,9}\]  # dmesg
      | \#\d{1,4}\ \d{1,6}\.\d{1,3}  # BuildKit
      | [\w.-]{1,60}+\ {1,40}+\|(?=\s)  # Compose
      | std(?:out|err)\ [FP](?=\ )  # Kubernetes
      | \[rank\d{1,5}\]: | E(?=\ {3}) | >(?=\ )  # torchrun, pytest, a quotation
    )[ \t]{0,40}){1,4}""",
    re.VERBOSE,
)
_BARE_NAME = re.compile(r"[\w.+/\\-]*", re.ASCII)
_QUOTED_NAME = re.compile(r"""(?:[\w.+/\\-]|[ │]*+\n[ \t│]*+)*+(?=['"`])""", re.ASCII)
_NOT_OF_A_NAME = re.compile(r"[^\w.+/\\-]", re.ASCII)
_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_IGNORED = bytes(range(33)) + b"'\"`"


def squeeze(text: str) -> bytes:
    """Normalise text for matching: lower-case ASCII with no white space or quotes, so line wrapping does not matter."""
    return text.encode("ascii", "ignore").translate(_LOWER, _IGNORED)


def decode(stream: io.BufferedReader) -> TextIO:
    """Decode a log as UTF-8, or as the UTF-16 that Windows PowerShell's `>` writes."""
    start = stream.peek(4)[:4].lstrip(b"\0")  # log rotation can leave a run of zero bytes at the start
    return io.TextIOWrapper(stream, encoding=encoding_of(start), errors="replace")


class Window:
    """A part of a log, in its original form (`text`) and normalised for matching (`squeezed`).

    The methods take offsets into `squeezed`, and return the original text.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.squeezed = squeeze(text)

    def quote(self, start: int, end: int) -> str:
        """Return the lines that contain `squeezed[start:end]`, shortened and with credentials redacted."""
        first, last = self._locate(start), self._locate(end - 1) + 1
        opening = self.text.rfind("\n", 0, first) + 1
        closing = self.text.find("\n", last)
        if closing < 0:
            closing = len(self.text)
        if closing - opening > _LONGEST_QUOTE:
            opening = max(opening, first - _LONGEST_QUOTE // 3)
        lines = self.text[opening : min(closing, opening + 2 * _LONGEST_QUOTE)]
        lines = redact(lines, mask="***@")[:_LONGEST_QUOTE]
        return printable(lines, keep="\t\n").strip()

    def name_between(self, start: int, end: int) -> str:
        """Return the name at `squeezed[start:end]` in its original case, even if a line break splits it."""
        return _shortened(_NOT_OF_A_NAME.sub("", self.text[self._locate(start) : self._locate(end - 1) + 1]))

    def name_at(self, offset: int) -> str:
        """Return the name of the module, file or symbol that includes `squeezed[offset]`.

        A quoted name may continue on the next line. An unquoted name ends with its line.
        """
        middle = self._locate(offset)
        backwards = self.text[max(0, middle - _LONGEST_NAME) : middle][::-1]
        forwards = self.text[middle : middle + _LONGEST_NAME]
        for pattern in (_QUOTED_NAME, _BARE_NAME):
            head, tail = pattern.match(backwards), pattern.match(forwards)
            if head and tail:
                return _shortened(_NOT_OF_A_NAME.sub("", head[0][::-1] + tail[0]).rstrip("."))
        return ""

    @cached_property
    def _block_starts(self) -> list[int]:
        """Return the offset in `squeezed` at which each block of the text starts."""
        blocks = (self.text[start : start + _BLOCK] for start in range(0, len(self.text), _BLOCK))
        return list(accumulate((len(squeeze(block)) for block in blocks), initial=0))

    def _locate(self, offset: int) -> int:
        """Return the index in `text` of the character `squeezed[offset]`."""
        block = bisect_right(self._block_starts, offset) - 1
        start = block * _BLOCK
        within = offset - self._block_starts[block]
        return start + bisect_right(range(_BLOCK), within, key=lambda i: len(squeeze(self.text[start : start + i + 1])))


def _shortened(name: str) -> str:
    """Shorten a path to the part after site-packages, or an absolute path elsewhere to its file name."""
    path = re.sub(r"[/\\]+", "/", name)
    if "-packages/" in path:
        return path.rpartition("-packages/")[2]
    return path.rpartition("/")[2] if path.startswith("/") else path


def windows(log: TextIO) -> Iterator[Window]:
    """Yield the log's windows, without colour codes or the prefixes that log collectors add to each line."""
    tail = ""
    lead = "\n"
    while block := log.read(WINDOW) + log.readline(WINDOW):
        clean = without_escapes(block).replace("\0", "")
        if re.search(r"\[\d[\d;]{0,40}m", clean):
            clean = _SPELLED_ESCAPES.sub("", clean)
        text = tail + _PREFIXES.sub("\n", lead + clean)[len(lead) :]
        yield Window(text)
        tail = text[-OVERLAP:]
        lead = "\n" if block.endswith("\n") else ""
