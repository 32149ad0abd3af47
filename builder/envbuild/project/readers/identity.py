"""Gives each project a stable key, so that projects do not share their writable volumes."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from envbuild.model.options import PROJECT_FILES
from envbuild.project.readers.keys import nearest


class ProjectIdentity(NamedTuple):
    directory: Path
    key: str
    """16 hex digits. The key does not depend on file contents, so a repository cannot claim another project's key."""


def identify_project(start: Path) -> ProjectIdentity:
    """Identify the project that contains `start` by the directory of its envbuild.yaml, or else by `start` itself."""
    file = nearest(start, *PROJECT_FILES)
    directory = (file.parent if file else start).resolve()
    key = hashlib.sha256(os.fsencode(f"{directory}\0{_clone_time(directory)}")).hexdigest()[:16]
    return ProjectIdentity(directory, key)


def _clone_time(directory: Path) -> int | None:
    """Return when the enclosing git repository was created, to distinguish it from an earlier clone at that path."""
    for git in (parent / ".git" for parent in (directory, *directory.parents)):
        # Git writes these files once: the first for a repository, the second for a worktree or a submodule.
        with suppress(OSError):
            return (git / "description" if git.is_dir() else git).stat().st_mtime_ns
    return None
