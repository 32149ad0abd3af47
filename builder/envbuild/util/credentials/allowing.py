"""The ways in which a user lets something ship that looks like a credential."""

import posixpath
from collections.abc import Collection
from fnmatch import fnmatchcase

ALLOW_COMMENT = "pragma: allowlist secret"
"""Marks a line as safe to ship. It is detect-secrets' comment, and gitleaks' is accepted too."""


def is_allowed(name: str, allowed: Collection[str]) -> bool:
    """Return whether the user's `allow-secret` covers a variable, an option, or a path from the project's directory."""
    patterns = (posixpath.normpath(pattern.replace("\\", "/")).removeprefix("--") for pattern in allowed)
    return any(name == pattern or fnmatchcase(name, pattern) or name.startswith(f"{pattern}/") for pattern in patterns)


def has_allow_comment(line: bytes) -> bool:
    return ALLOW_COMMENT.encode() in line or b"gitleaks:allow" in line
