"""The user's exceptions, which allow something into an image although it looks like a credential."""

import posixpath
from collections.abc import Collection
from fnmatch import fnmatchcase

ALLOW_COMMENT = "pragma: allowlist secret"
"""The comment that marks a line as not secret. It comes from detect-secrets; gitleaks' comment is accepted too."""


def is_allowed(name: str, allowed: Collection[str]) -> bool:
    """Return whether an `allow-secret` pattern matches a variable, an option, or a path relative to the project."""
    patterns = (posixpath.normpath(pattern.replace("\\", "/")).removeprefix("--") for pattern in allowed)
    return any(name == pattern or fnmatchcase(name, pattern) or name.startswith(f"{pattern}/") for pattern in patterns)


def has_allow_comment(line: bytes) -> bool:
    return ALLOW_COMMENT.encode() in line or b"gitleaks:allow" in line
