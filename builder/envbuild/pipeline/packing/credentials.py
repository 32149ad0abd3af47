"""Finding credentials in the files that an image would get."""

import hashlib
import os
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from pathlib import Path

from envbuild.cache.content import Cache
from envbuild.errors import BadInput
from envbuild.model.location import one_line, some_of
from envbuild.util import credentials
from envbuild.util.credentials.allowlist import ALLOW_COMMENT, is_allowed
from envbuild.util.credentials.archives import is_small_archive, scan_archive
from envbuild.util.credentials.content import SecretFinding, scan_file

_MAX_SHOWN_PER_FILE = 3
_MIN_BYTES_TO_CACHE = 10**6
"""A smaller scan is repeated rather than cached, so that an edit does not write a new cache record."""


def find_credentials(
    root: Path, files: Iterable[Path], allowed: Collection[str], cache: Cache, *, group: str
) -> dict[Path, list[SecretFinding]]:
    """Scan the files, and return the findings of those that have any. Each `group` has its own cache record."""
    names = sorted({path.relative_to(root).as_posix() for path in files})
    return dict(_findings(root, [name for name in names if not is_allowed(name, allowed)], cache, group))


def credentials_error(root: Path, found: Mapping[Path, list[SecretFinding]], forced: Container[Path]) -> BadInput:
    """Return the error for files that cannot be shipped. .dockerignore cannot exclude the `forced` ones."""
    names = {path: path.relative_to(root).as_posix() for path in found}
    shown = "\n  ".join(one_line(row) for path, name in names.items() for row in _rows(name, found[path]))
    ignorable = [name for path, name in names.items() if path not in forced]
    ignoring = f" To leave out {some_of(ignorable, 3)}, use .dockerignore." if ignorable else ""
    findings = [{"file": name, **finding._asdict()} for path, name in names.items() for finding in found[path]]
    return BadInput(
        f"These files would go into the image, where anyone who has it could read their credentials:\n  {shown}\n"
        "Remove the credentials: put those of a package index or git server in ~/.netrc, and give other secrets "
        f"to the job when it runs.{ignoring} To ship a file as it is, end the line with `# {ALLOW_COMMENT}`, or list "
        "the file under `allow-secret` in envbuild.yaml or with --allow-secret.",
        details={"findings": findings},
    )


def _rows(name: str, findings: list[SecretFinding]) -> Iterator[str]:
    for line, kind, member in findings[:_MAX_SHOWN_PER_FILE]:
        yield f"{name}/{member}:{line}: {kind}" if member else f"{name}:{line}: {kind}"
    if len(findings) > _MAX_SHOWN_PER_FILE:
        yield f"{name}: {len(findings) - _MAX_SHOWN_PER_FILE} more, which `make --json` lists"


def _findings(root: Path, names: Iterable[str], cache: Cache, group: str) -> Iterator[tuple[Path, list[SecretFinding]]]:
    """Scan the named files. Hashing is much faster than scanning, so the hashes of clean files are cached."""
    rules = b"".join(path.read_bytes() for path in sorted(Path(credentials.__file__).parent.glob("*.py")))
    record = f"scanned-{group}-" + hashlib.sha256(rules + os.fsencode(root)).hexdigest()
    known = set(path.read_bytes().split()) if (path := cache.named(record)) else set()
    clean, scanned = [], 0
    for name in names:
        with (root / name).open("rb") as file:
            key = hashlib.sha256(hashlib.file_digest(file, "sha256").digest() + os.fsencode(name)).hexdigest().encode()
            findings = []
            if key not in known:
                scanned += file.tell()
                file.seek(0)
                if is_small_archive(file):
                    scanned += _MIN_BYTES_TO_CACHE  # it may unpack to much more than its size
                    findings = scan_archive(file.read(), name)
                    file.seek(0)
                findings = findings or scan_file(file, name)
        if findings:
            yield root / name, findings
        else:
            clean.append(key)
    if scanned > _MIN_BYTES_TO_CACHE:
        cache.put([b"\n".join(clean)], record)
