"""Records: small JSON values that are kept in the cache under a topic and a key.

A record's key must include everything that its value depends on. A record that is missing, is damaged or does not have
the expected type is a cache miss, so the type of a record can change between versions of envbuild.
"""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import msgspec

from envbuild import __version__
from envbuild.cache.content import Cache

T = TypeVar("T")


def name_for(topic: str, key: object) -> str:
    """Return the name of the record for a key. The key may be any value that msgspec can encode, and may hold paths."""
    # Unlike msgspec, the json module can encode a file name that is not valid Unicode.
    text = json.dumps(msgspec.to_builtins(key, enc_hook=ascii), separators=(",", ":"))
    return f"{topic}-{hashlib.sha256(text.encode()).hexdigest()}"


def load(cache: Cache, name: str, kind: type[T]) -> T | None:
    """Return the record that is stored under this name, or None on a cache miss."""
    if path := cache.named(name):
        with suppress(msgspec.MsgspecError, OSError):
            return msgspec.json.decode(path.read_bytes(), type=kind)
    return None


def save(cache: Cache, name: str, value: object) -> None:
    """Store a value under this name. The value may be anything that msgspec can encode as JSON."""
    cache.put([msgspec.json.encode(value)], name)


def recall(
    cache: Cache, topic: str, key: object, kind: type[T], compute: Callable[[], T], *, afresh: bool = False
) -> T:
    """Return the value that this version of envbuild stored for a key, or else compute the value and store it.

    With `afresh`, always compute the value, and replace the stored record.
    """
    name = name_for(topic, [__version__, key])
    if not afresh and (cached := load(cache, name, kind)) is not None:
        return cached
    value = compute()
    save(cache, name, value)
    return value
