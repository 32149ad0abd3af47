"""Finding credentials in the files that an image would get."""

import hashlib
import os
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from pathlib import Path

from builder import credentials
from builder.credentials import ALLOW_COMMENT, Finding, is_allowed
from builder.errors import BadInput
from builder.place import some_of
from builder.store.files import Store

_MOST_SHOWN = 10
_WORTH_REMEMBERING = 10**6
"""Fewer bytes than this are scanned again, which spares the cache a new record after every edit."""


def find_credentials(
    root: Path, files: Iterable[Path], allowed: Collection[str], store: Store, *, group: str
) -> dict[Path, list[Finding]]:
    """Return the findings in each file of the project in `root` that has some. Each `group` is cached apart."""
    names = sorted({path.relative_to(root).as_posix() for path in files})
    return dict(_findings(root, [name for name in names if not is_allowed(name, allowed)], store, group))


def credentials_error(root: Path, found: Mapping[Path, list[Finding]], forced: Container[Path]) -> BadInput:
    """Return the error for files that cannot be shipped. .dockerignore has no effect on those that are `forced`."""
    names = {path: path.relative_to(root).as_posix() for path in found}
    rows = [f"{names[path]}:{line}: {kind}" for path, findings in found.items() for line, kind in findings]
    shown = some_of(rows, _MOST_SHOWN, separator="\n  ")
    ignorable = [name for path, name in names.items() if path not in forced]
    ignoring = f" To leave out {some_of(ignorable, 3)}, use .dockerignore." if ignorable else ""
    return BadInput(
        f"These files would go into the image, where anyone who has it could read their credentials:\n  {shown}\n"
        "Remove the credentials: put the login of a package index or git server in ~/.netrc, and give other secrets "
        f"to the job when it runs.{ignoring} To ship a file as it is, end the line with `# {ALLOW_COMMENT}`, or list "
        "the file under `allow-secret` in envbuild.yaml or with --allow-secret."
    )


def _findings(root: Path, names: Iterable[str], store: Store, group: str) -> Iterator[tuple[Path, list[Finding]]]:
    """Scan files. Hashing is much faster than scanning, so the cache keeps the hashes of those that were clean."""
    rules = Path(credentials.__file__).read_bytes()
    record = f"scanned-{group}-" + hashlib.sha256(rules + os.fsencode(root)).hexdigest()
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
        if findings:
            yield root / name, findings
        else:
            clean.append(key)
    if scanned > _WORTH_REMEMBERING:
        store.put([b"\n".join(clean)], record)
