"""Count how often any process opens each file below a directory, using inotify."""

import ctypes
import os
import select
import struct
import threading
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

IN_CLOSE_NOWRITE, IN_OPEN, IN_Q_OVERFLOW = 0x10, 0x20, 0x4000
EVENT = struct.Struct("iIII")


class Opens:
    """`counts` holds the number of opens by path. It may be too low unless `is_complete` is true."""

    def __init__(self):
        self.counts, self.is_complete = Counter(), False


@contextmanager
def counting_opens(root):
    """Yield an `Opens` that is filled in when the block ends."""
    opens, libc = Opens(), ctypes.CDLL(None)
    descriptor = libc.inotify_init1(os.O_CLOEXEC)
    if descriptor < 0:
        yield opens
        return
    # The kernel merges identical consecutive events. Watching for closes keeps two opens of one file apart.
    directories = {
        libc.inotify_add_watch(descriptor, os.fsencode(directory), IN_OPEN | IN_CLOSE_NOWRITE): Path(directory)
        for directory, _, _ in os.walk(str(root))
    }
    opens.is_complete = -1 not in directories
    finished = threading.Event()

    def read_events():
        while True:
            is_last_pass = finished.is_set()
            if select.select([descriptor], [], [], 0 if is_last_pass else 0.02)[0]:
                count_events(os.read(descriptor, 1 << 16), directories, opens)
            elif is_last_pass:
                return

    reader = threading.Thread(target=read_events)
    reader.start()
    try:
        yield opens
    finally:
        finished.set()
        reader.join()
        os.close(descriptor)


def count_events(data, directories, opens):
    offset = 0
    while offset < len(data):
        watch, mask, _, length = EVENT.unpack_from(data, offset)
        offset += EVENT.size + length
        if mask & IN_Q_OVERFLOW:
            opens.is_complete = False
        elif mask & IN_OPEN:
            opens.counts[directories[watch] / os.fsdecode(data[offset - length : offset].rstrip(b"\0"))] += 1
