"""Refusing to ship files that hold credentials."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from builder import credentials
from builder.credentials import ALLOW_COMMENT, Finding, is_allowed
from builder.errors import BadInput
from builder.place import one_line
from builder.store.files import Store

_MOST_SHOWN = 10
_WORTH_REMEMBERING = 10**6
"""Fewer bytes than this are scanned again, which spares the cache a new record after every edit."""


def refuse_credentials(root: Path, files: Iterable[Path], allowed: Collection[str], store: Store) -> None:
    """Raise BadInput if one of these files of the project in `root` holds a credential."""
    names = sorted({path.relative_to(root).as_posix() for path in files})
    found = list(_findings(root, [name for name in names if not is_allowed(name, allowed)], store))
    if not found:
        return
    rows = [f"\n  {one_line(name)}:{line}: {kind}" for name, (line, kind) in found[:_MOST_SHOWN]]
    more = f"\n  and {len(found) - _MOST_SHOWN} more" if len(found) > _MOST_SHOWN else ""
    raise BadInput(
        f"These files would go into the image, where anyone who has it could read their credentials:{''.join(rows)}"
        f"{more}\nRemove the credentials, or name the files in .dockerignore. To ship one as it is, end the line with "
        f"`# {ALLOW_COMMENT}`, or list the file under `allow-secret` in envbuild.yaml or with --allow-secret."
    )


def _findings(root: Path, names: Iterable[str], store: Store) -> Iterator[tuple[str, Finding]]:
    """Scan files. Hashing is much faster than scanning, so the cache keeps the hashes of those that were clean."""
    rules = Path(credentials.__file__).read_bytes()
    record = "scanned-" + hashlib.sha256(rules + os.fsencode(root)).hexdigest()
    known = set(path.read_bytes().split()) if (path := store.named(record)) else set()
    clean, scanned = [], 0
    for name in names:
        with (root / name).open("rb") as file:
            key = hashlib.sha256(hashlib.file_digest(file, "sha256").digest() + os.fsencode(name)).hexdigest().encode()
            findings = []
            if key not in known:
                scanned += file.tell()
                file.seek(0)
                findings = credentials.scan_file(file, name)
        yield from ((name, finding) for finding in findings)
        if not findings:
            clean.append(key)
    if scanned > _WORTH_REMEMBERING:
        store.put([b"\n".join(clean)], record)
