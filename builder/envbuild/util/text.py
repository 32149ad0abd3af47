"""Decodes the text files that users write, and makes untrusted text safe to print."""

import json
import re
from pathlib import Path

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\x1b\(B")


def encoding_of(start: bytes) -> str:
    """Return the encoding of a file from its first bytes. It is UTF-8 unless the file is UTF-16 or UTF-32.

    Notepad may add a byte order mark, and PowerShell's `>` writes UTF-16.
    """
    return json.detect_encoding(start)


def decode(data: bytes) -> str:
    """Return a file's content as text, with LF line endings. Invalid bytes become U+FFFD."""
    text = data.decode(encoding_of(data), errors="replace")
    return re.sub(r"\r++\n?", "\n", text) if "\r" in text else text


def read_text(path: Path) -> str:
    """Read a text file that a user wrote, whatever its encoding and line endings."""
    return decode(path.read_bytes())


def without_escapes(text: str) -> str:
    """Remove terminal escape sequences, such as colours, from a program's output."""
    return _ESCAPE_SEQUENCE.sub("", text)


def printable(text: str, *, keep: str = "", replacement: str = "") -> str:
    """Remove or replace the unprintable characters, except those in `keep`, so that text cannot control a terminal."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() or character in keep else replacement for character in text)
