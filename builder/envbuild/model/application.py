"""What an image carries on top of its environment: a project's files, its command and its variables. No lock has it."""

from dataclasses import dataclass, field
from pathlib import Path

from envbuild.model.lock import LockedFile

WORKDIR = "/work"
SCRATCH = ("/tmp", "/home/user")
"""Volumes, so that they can be written where the root is read-only."""


@dataclass(frozen=True, kw_only=True)
class Application:
    """As it was asked for."""

    paths: tuple[Path, ...] = ()
    command: tuple[str, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ApplicationLayer:
    """As the project's directory gave it."""

    layer: LockedFile
    command: tuple[str, ...]
    variables: dict[str, str]
    digest: str
    """Of these, the revision and what the project's own packages are built from. Any checkout gives the same."""
    source: str | None = None
    revision: str | None = None
    files: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    """The reason for each file or directory that the user may miss."""
