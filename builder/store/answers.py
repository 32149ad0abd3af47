"""Answers that are slow to work out, and that depend on nothing but their question."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import msgspec

from builder import __version__
from builder.store.files import Store

T = TypeVar("T")


def recall(
    store: Store, topic: str, question: object, kind: type[T], work_out: Callable[[], T], *, afresh: bool = False
) -> T:
    """The answer that this release of envbuild kept, or else a new one. The question is anything that JSON can hold."""
    name = f"{topic}-{hashlib.sha256(msgspec.json.encode([__version__, question])).hexdigest()}"
    if not afresh and (path := store.named(name)):
        with suppress(msgspec.MsgspecError):
            return msgspec.json.decode(path.read_bytes(), type=kind)
    answer = work_out()
    store.put([msgspec.json.encode(answer)], name)
    return answer
