"""Finds which of a project's files are executable, even on a file system that does not record it."""

import os
from functools import cached_property
from pathlib import Path, PurePosixPath

from envbuild.project.files.git import git, listed


class FileModes:
    """Decides the permissions that the files below a directory get in an image."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def of(self, name: PurePosixPath) -> int:
        return 0o755 if self._is_executable(name) else 0o644

    def _is_executable(self, name: PurePosixPath) -> bool:
        path = self._directory / name
        if self._modes_in_git is None:
            return bool(path.stat().st_mode & 0o100)
        if (mode := self._modes_in_git.get(str(name))) in ("100644", "100755"):
            return mode == "100755"
        with path.open("rb") as file:  # like Git for Windows, treat a file with a shebang as executable
            return file.read(2) == b"#!"

    @cached_property
    def _modes_in_git(self) -> dict[str, str] | None:
        """The file modes in git's index, or None if the file system records modes itself.

        git turns core.fileMode off on a file system that does not, such as WSL's /mnt/c.
        """
        if os.name != "nt" and git(self._directory, "config", "--type=bool", "core.fileMode").strip() != "false":
            return None
        rows = (row.split("\t", 1) for row in listed(self._directory, "ls-files", "--stage", "--recurse-submodules"))
        return {name: details.split()[0] for details, name in rows}
