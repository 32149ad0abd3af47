"""Reads Python tracebacks in a log, to find out which package an error comes from.

The functions take text that `text.squeeze` has normalised, and an offset into that text.
"""

import re
import sys
from dataclasses import dataclass

PROJECT = "project"
"""The package name used for code outside every installed package, such as the user's own code."""
PYTHON = "python"
"""The package name used for the standard library."""

_REACH = 1500
"""How many bytes before an error are searched for its traceback."""
# CPython writes `x.py", line 3`; IPython `x.py:3` or `x.py in f`; rich and pytest `x.py:3`.
_FRAME = re.compile(rb"\.py(?:,line\d|:\d|in)")
_MODULE_BODY = re.compile(rb"\.py(?:,line\d+,|:\d+)?in<module>")
_MAX_IMPORT_DEPTH = 4
"""How many of a traceback's last frames may be an import. Module-level code before them is the main program."""
_PACKAGE = re.compile(rb"(?:site|dist)-packages[/\\]+(\w+)[\w./\\-]*$")
_STANDARD_LIBRARY = re.compile(rb"[/\\]lib[/\\]+(?:python[\d.]+[/\\]|importlib)[\w./\\-]*$")
_LONGEST_PATH = 200
_MODULE_FILE = re.compile(rb"[\w.]{0,200}\(([^()]{1,300}\.py)\)")


@dataclass(frozen=True)
class _Frame:
    package: str
    importing: bool
    """Whether the frame runs the top-level code of an imported module."""


def packages_before(squeezed: bytes, offset: int) -> list[str]:
    """Return the package of each traceback frame just before `offset`, innermost first, except the standard library."""
    return [frame.package for frame in _frames_before(squeezed, offset)]


def being_imported(squeezed: bytes, offset: int) -> str:
    """Return the installed package whose import raised the error at `offset`, or PROJECT if there is none."""
    innermost = _frames_before(squeezed, offset)[:_MAX_IMPORT_DEPTH]
    return next((frame.package for frame in innermost if frame.importing), PROJECT)


def _frames_before(squeezed: bytes, offset: int) -> list[_Frame]:
    stretch = squeezed[max(0, offset - _REACH) : offset].rpartition(b"mostrecentcalllast")[2]
    frames = []
    for frame in _FRAME.finditer(stretch):
        path = stretch[max(0, frame.start() - _LONGEST_PATH) : frame.start()]
        importing = bool(_MODULE_BODY.match(stretch, frame.start())) and not path.endswith(b"__main__")
        if installed := _PACKAGE.search(path):
            frames.append(_Frame(installed[1].decode(), importing))
        elif not _STANDARD_LIBRARY.search(path):
            frames.append(_Frame(PROJECT, importing))
    return frames[::-1]


def owner_of(package: str, squeezed: bytes, offset: int) -> str:
    """Return who provides the module that is named at `offset`.

    That is PROJECT if the message gives a file outside the installed packages, PYTHON for the standard library, and
    otherwise `package`.
    """
    file = _MODULE_FILE.match(squeezed, offset)
    if file and b"-packages" not in file[1] and not _STANDARD_LIBRARY.search(file[1]):
        return PROJECT
    return PYTHON if package in sys.stdlib_module_names else package
