"""The output of a build step: cleaned for display, forwarded line by line, and saved in case the step fails."""

import re
import tempfile
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Self

from envbuild.cache.content import Cache
from envbuild.util.redact import redact
from envbuild.util.text import printable, without_escapes

_LONGEST_LINE = 1 << 14
_LAST_LINES = 30
_BEFORE_ERROR, _AFTER_ERROR = 2, 7

_COMPILER_ERROR = re.compile(
    r"(?::\d+|\(\d+\)): (?:fatal |catastrophic )?error\b"  # at a line: gcc, clang, nvcc
    r"|\b(?:gcc|g\+\+|cc|c\+\+|cc1|cc1plus|clang|collect2)(?:-\d+)?: (?:fatal |internal compiler )?error:"
    r"|\b(?:nvcc|ptxas|nvlink) (?:fatal|error) *:"
    r"|\bld: cannot find |: undefined reference to |\bCMake Error\b|Error compiling Cython file|\berror\[E\d+\]"
)
# autoconf, numpy and CMake compile test programs to learn about the system, and expect some of them to fail.
_PROBE = re.compile(r"conftest\.c|_configtest\.c|CMakeTmp|CMakeScratch")
_NO_MEMORY = re.compile(
    r"Killed signal terminated program|internal compiler error: Killed|died due to signal 9"
    r"|virtual memory exhausted|out of memory allocating|catastrophic error: out of memory|(?:^|\s)Killed$"
)


class StepLog:
    """Collects a script's output, in chunks of any size. Only a few lines are kept in memory."""

    def __init__(self, cache: Cache, show: Callable[[str], None]) -> None:
        self._cache, self._show = cache, show
        self._unfinished = b""
        self._count = 0
        self._last: deque[tuple[int, str]] = deque(maxlen=_LAST_LINES)
        self._first_error: list[tuple[int, str]] = []
        self._error_ends = 0
        self.size = 0
        """The number of bytes received so far."""
        self.lacked_memory = False
        """Whether a line suggests that a program ran out of memory."""

    def __enter__(self) -> Self:
        self._whole = tempfile.TemporaryFile(dir=self._cache.root / "partial")
        return self

    def __exit__(self, *ending: object) -> None:
        self._whole.close()

    def write(self, data: bytes) -> None:
        self.size += len(data)
        # A progress bar ends its lines with a carriage return. A carriage return at the very end may be half of CR LF.
        *lines, self._unfinished = re.split(rb"\r*+\n|\r++(?=.)", self._unfinished + data)
        for line in lines:
            self._add(line)
        if len(self._unfinished) > _LONGEST_LINE:
            self.flush()

    def flush(self) -> None:
        """Treat the unfinished last line as complete."""
        if self._unfinished:
            self._add(self._unfinished)
            self._unfinished = b""

    def _add(self, raw: bytes) -> None:
        line = without_escapes(raw.decode(errors="replace")).expandtabs()
        line = redact(printable(line)).rstrip()
        self._whole.write(f"{line}\n".encode())
        self._count += 1
        self._last.append((self._count, line))
        if self._count <= self._error_ends:
            self._first_error.append((self._count, line))
        elif not self._first_error and _COMPILER_ERROR.search(line) and not _PROBE.search(line):
            self._first_error = list(self._last)[-_BEFORE_ERROR - 1 :]
            self._error_ends = self._count + _AFTER_ERROR
        self.lacked_memory = self.lacked_memory or bool(_NO_MEMORY.search(line))
        self._show(line)

    def excerpt(self) -> list[str]:
        """Return the last lines, preceded by the compiler's first error, which is usually far from the end."""
        lines: list[str] = []
        previous = 0
        for number, line in sorted({*self._first_error, *self._last}):
            if lines and number > previous + 1:
                lines.append("...")
            lines.append(line)
            previous = number
        return lines

    def keep(self) -> Path:
        """Save the whole log in the cache, and return its path."""
        self._whole.seek(0)
        return self._cache.put(self._whole)
