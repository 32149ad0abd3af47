"""The names of Python packages."""

import re


def name_in(requirement: str) -> str | None:
    """Return the normalised package name in a requirement, or None if the requirement is a bare URL."""
    match = re.match(r"\s*([\w.-]+)\s*($|[\[(<>=!~;@])", requirement)
    return normalised(match[1]) if match else None


def normalised(name: str) -> str:
    """Return a package name in the form that PEP 503 defines."""
    from packaging.utils import canonicalize_name  # slow to load, and `resolve` does not need it

    return canonicalize_name(name)
