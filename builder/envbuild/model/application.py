"""The application that an image holds on top of its environment: a project's files, command and variables.

The application is not part of the lock.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from envbuild.model.lock import LockedFile


WORKDIR = "/work"
SCRATCH = ("/tmp", "/home/user")
"""Directories that are declared as volumes, so that they are writable even if the root file system is read-only."""


@dataclass(frozen=True, kw_only=True)
class Application:
    """The paths, command and environment variables that the user asked to put in the image."""

    paths: tuple[Path, ...] = ()
    command: tuple[str, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ApplicationLayer:
    """An application whose files have been packed into an image layer."""

    layer: LockedFile
    command: tuple[str, ...]
    variables: dict[str, str]
    digest: str
    """A hash of the layer, command, variables, revision and local packages. It is the same in every checkout."""
    source: str | None = None
    revision: str | None = None
    files: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    """The files and directories that the user may expect but that were not copied, each with the reason."""
