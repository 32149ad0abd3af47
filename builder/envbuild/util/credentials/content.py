"""Scans a file's content for credentials, using all the rules."""

import codecs
from pathlib import PurePosixPath
from typing import BinaryIO, NamedTuple

from envbuild.util.credentials.allowlist import has_allow_comment
from envbuild.util.credentials.kubernetes import secret_manifest_values
from envbuild.util.credentials.patterns import credentials_in_context, issued_tokens
from envbuild.util.credentials.settings import secret_settings

_CHUNK_BYTES = 16 * 2**20
_OVERLAP_BYTES = 4096


class SecretFinding(NamedTuple):
    """A line that contains a credential."""

    line: int
    kind: str
    """The kind of credential, such as "a Hugging Face token"."""
    member: str | None = None
    """For a finding in an archive, the path of the file inside the archive."""


def scan_file(file: BinaryIO, name: str) -> list[SecretFinding]:
    """Scan a file for credentials. It is read in overlapping chunks, since a model may be larger than memory."""
    found: dict[int, str] = {}
    lines_before, carried = 0, b""
    while chunk := file.read(_CHUNK_BYTES):
        content = carried + chunk
        found |= {lines_before + line: kind for line, kind, _ in scan(content, name)}
        carried = content[-_OVERLAP_BYTES:]
        lines_before += content.count(b"\n") - carried.count(b"\n")
    return [SecretFinding(line, kind) for line, kind in found.items()]


def scan(content: bytes, name: str = "") -> list[SecretFinding]:
    """Return the lines of a file that hold a credential. A binary file is searched only for keys and issued tokens."""
    text = as_utf8(content)
    found = [*issued_tokens(text)]
    if b"\0" not in text[:8000]:
        found += [
            *credentials_in_context(text),
            *secret_settings(text, PurePosixPath(name)),
            *secret_manifest_values(text),
        ]
    kinds: dict[int, str] = {}
    line, counted = 1, 0
    for position, kind in sorted(found, key=lambda pair: pair[0]):
        line, counted = line + text.count(b"\n", counted, position), position
        rest = text[position : position + 2000].partition(b"\n")[0]
        if not has_allow_comment(rest):
            kinds.setdefault(line, kind)
    return [SecretFinding(line, kind) for line, kind in kinds.items()]


def as_utf8(content: bytes) -> bytes:
    """Convert UTF-16 to UTF-8, so that the patterns match. Other content may be binary, so it is not decoded."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace").encode()
    return content.removeprefix(codecs.BOM_UTF8)
