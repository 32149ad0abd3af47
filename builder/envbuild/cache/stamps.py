"""Detecting cheaply whether a file has changed."""

import hashlib
import time
from pathlib import Path
from stat import S_ISREG

_TIMESTAMP_RESOLUTION = 3
"""In seconds, on the coarsest file systems."""
_LARGEST_HASHED = 20 * 10**6


def stamp(path: Path) -> str:
    """Return a text that changes whenever the file does. It is empty if the file does not exist.

    A file that was just written could be written again under the same timestamps, so its content is hashed too.
    """
    try:
        status = path.stat()
        text = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        is_recent = time.time() - max(status.st_ctime, status.st_mtime) < _TIMESTAMP_RESOLUTION
        if S_ISREG(status.st_mode) and is_recent and status.st_size <= _LARGEST_HASHED:
            with path.open("rb") as file:
                return f"{text} {hashlib.file_digest(file, 'sha256').hexdigest()}"
        return text if S_ISREG(status.st_mode) else "not a file"
    except (OSError, ValueError):
        return ""
