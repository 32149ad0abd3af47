"""Whose code a Python error is about: the packages in its traceback, and the owner of the module that it names."""

import re
import sys
from dataclasses import dataclass

PROJECT = "project"
"""Stands for a frame outside every installed package: the user's own code, or a checkout."""
PYTHON = "python"
"""Stands for the standard library."""

_REACH = 1500
"""How far before an error its innermost frames are looked for."""
# CPython writes `x.py", line 3`; IPython `x.py:3` or `x.py in f`; rich and pytest `x.py:3`.
_FRAME = re.compile(rb"\.py(?:,line\d|:\d|in)")
_MODULE_BODY = re.compile(rb"\.py(?:,line\d+,|:\d+)?in<module>")
_CALLS_FROM_A_BODY = 4
"""A module body further out than this many frames is more likely to be a program that was run."""
_PACKAGE = re.compile(rb"(?:site|dist)-packages[/\\]+(\w+)[\w./\\-]*$")
_STANDARD_LIBRARY = re.compile(rb"[/\\]lib[/\\]+(?:python[\d.]+[/\\]|importlib)[\w./\\-]*$")
_LONGEST_PATH = 200
_MODULE_FILE = re.compile(rb"[\w.]{0,200}\(([^()]{1,300}\.py)\)")


@dataclass(frozen=True)
class _Frame:
    package: str
    importing: bool
    """It runs the body of a module that was not started as a program."""


def packages_before(squeezed: bytes, location: int) -> list[str]:
    """The package of each frame that stands shortly before `place`, innermost first. Python's own are left out."""
    return [frame.package for frame in _frames_before(squeezed, location)]


def being_imported(squeezed: bytes, location: int) -> str:
    """The installed package whose import raised the error at `place`, or PROJECT."""
    innermost = _frames_before(squeezed, location)[:_CALLS_FROM_A_BODY]
    return next((frame.package for frame in innermost if frame.importing), PROJECT)


def _frames_before(squeezed: bytes, location: int) -> list[_Frame]:
    stretch = squeezed[max(0, location - _REACH) : location].rpartition(b"mostrecentcalllast")[2]
    frames = []
    for frame in _FRAME.finditer(stretch):
        path = stretch[max(0, frame.start() - _LONGEST_PATH) : frame.start()]
        importing = bool(_MODULE_BODY.match(stretch, frame.start())) and not path.endswith(b"__main__")
        if installed := _PACKAGE.search(path):
            frames.append(_Frame(installed[1].decode(), importing))
        elif not _STANDARD_LIBRARY.search(path):
            frames.append(_Frame(PROJECT, importing))
    return frames[::-1]


def owner_of(package: str, squeezed: bytes, location: int) -> str:
    """Whose the module that is named at `place` is: PYTHON's, the PROJECT's if its file is given so, or `package`'s."""
    file = _MODULE_FILE.match(squeezed, location)
    if file and b"-packages" not in file[1] and not _STANDARD_LIBRARY.search(file[1]):
        return PROJECT
    return PYTHON if package in sys.stdlib_module_names else package
