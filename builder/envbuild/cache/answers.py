"""JSON records in the cache. A record that is missing, damaged or of another shape is a cache miss."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import msgspec

from envbuild import __version__
from envbuild.cache.content import Cache

T = TypeVar("T")


def name_for(topic: str, key: object) -> str:
    """Return the name of a record. The key is made of texts, numbers, lists and tuples."""
    return f"{topic}-{hashlib.sha256(ascii(key).encode()).hexdigest()}"


def load(cache: Cache, name: str, kind: type[T]) -> T | None:
    """Return the record that is stored under this name, or None on a cache miss."""
    if path := cache.named(name):
        with suppress(msgspec.MsgspecError, OSError):
            return msgspec.json.decode(path.read_bytes(), type=kind)
    return None


def save(cache: Cache, name: str, record: object) -> None:
    """Store a record under this name. The record is anything that JSON can hold."""
    cache.put([msgspec.json.encode(record)], name)


def recall(
    cache: Cache, topic: str, question: object, kind: type[T], work_out: Callable[[], T], *, afresh: bool = False
) -> T:
    """The answer that this release of envbuild kept, or else a new one. The question is anything that JSON can hold."""
    name = f"{topic}-{hashlib.sha256(msgspec.json.encode([__version__, question])).hexdigest()}"
    if not afresh and (cached := load(cache, name, kind)) is not None:
        return cached
    answer = work_out()
    save(cache, name, answer)
    return answer
