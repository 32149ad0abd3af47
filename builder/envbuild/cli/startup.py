"""Settings of the process that every command needs before it loads."""

import gc
import io
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def prepare() -> None:
    gc.set_threshold(50_000)  # modules and index pages are many objects, and none is garbage
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:  # not under nohup
        signal.signal(signal.SIGHUP, _hang_up)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a log's progress bar, say, on a console that lacks its blocks
        sys.stdout.reconfigure(errors="replace")
    try:
        Path.home()
    except RuntimeError:  # a bare user id, as in a container
        os.environ["HOME"] = "/nonexistent"


def _hang_up(*_: object) -> NoReturn:
    """Unwind as for Ctrl-C, once: a dropped session sends the signal again, which would cut the cleaning short."""
    signal.signal(signal.SIGHUP, lambda *_: None)
    raise KeyboardInterrupt
