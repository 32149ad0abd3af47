"""Reading and writing lock files, and computing the digests of locks and lock specs.

A lock file is JSON with one package on each line, so that a diff shows one line for each changed package.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

from envbuild.errors import BadInput, InvalidLock
from envbuild.model.encodings import FORMAT, encode_lock, encode_lock_spec, format_document
from envbuild.model.lock_spec import LockSpec
from envbuild.util.files import replace_file

if TYPE_CHECKING:
    from envbuild.model.lock import Lock

MAX_BYTES = 5_000_000


def dumps(lock: Lock) -> str:
    """Return the text of a lock file."""
    if original := lock.unchanged_original:
        return original.text
    return format_document(encode_lock(lock))


def write(lock: Lock, path: Path) -> None:
    """Write a lock file atomically."""
    replace_file(path, dumps(lock).encode())


def read(path: Path, *, renew_with: str = "envbuild lock") -> Lock:
    """Read and validate a lock file. `renew_with` is the command that an error suggests for rewriting the file."""
    with path.open("rb") as file:
        return loads(file.read(MAX_BYTES + 1), str(path), renew_with=renew_with)


def loads(data: bytes, origin: str, *, renew_with: str = "envbuild lock") -> Lock:
    """Parse and validate the text of a lock. `origin` says where the text came from, for error messages."""
    from envbuild.model import lock_schema  # slow to load, and most runs of `resolve` read no lock

    if len(data) > MAX_BYTES:
        cause = f"{origin} is over {MAX_BYTES // 10**6} MB, which is too large for a lock"
        raise InvalidLock(cause, f"Write a lock with `{renew_with}`.")
    try:
        document = json.loads(data)
        if not isinstance(document, dict) or not isinstance(document.get("format"), int):
            raise ValueError("it has no format number")
        if document["format"] > FORMAT:
            raise lock_schema.UnsupportedContentError(f"lock format {document['format']}")
        if document["format"] == 1:
            from envbuild.model.lock_migration import migrate

            return migrate(document)
        return lock_schema.parse(document)
    except lock_schema.UnsupportedContentError as error:
        cause = f"{origin} has {error}, which this version of envbuild does not know"
        raise InvalidLock(cause, "Upgrade envbuild.") from error
    except (ValueError, RecursionError) as error:
        raise InvalidLock(f"{origin} is not a valid lock: {error}", f"Write it again with `{renew_with}`.") from error


def check(lock: Lock) -> None:
    """Validate a new lock by the rules for reading locks, so that envbuild never writes a lock that it rejects."""
    from envbuild.model import lock_schema

    try:
        lock_schema.parse(encode_lock(lock))
    except ValueError as error:
        raise BadInput(
            f"This request cannot be locked: {error}. Rename that file or package, or take it from another URL."
        ) from error


def digest(lock: Lock) -> str:
    """Return the sha256 of a lock's text, which identifies the lock in the labels and tags of its images."""
    return sha256(dumps(lock).encode())


def spec_digest(lock_spec: LockSpec) -> str:
    """Return the sha256 of a lock spec, by which an image or a cached lock is found without locking."""
    return sha256(encode_lock_spec(lock_spec))


def sha256(data: bytes) -> str:
    """Return the sha256 of some bytes, in hexadecimal."""
    import hashlib  # it loads OpenSSL, which `resolve` does not need

    return hashlib.sha256(data).hexdigest()
