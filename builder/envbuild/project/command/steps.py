"""The steps that the command parser returns, and the interface through which it reads files."""

import posixpath
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from envbuild.model.application import WORKDIR
from envbuild.util.text import read_text

StepKind = Literal["program", "directory", "shell", "shell-code", "script", "module", "code"]
MAX_SCRIPT_BYTES = 200_000
LOGIN_PATH = "\ue001"
"""A placeholder in `search_path` for the PATH that a login shell's profile sets."""


@dataclass(frozen=True)
class CommandStep:
    """One program, script, module or directory that a command needs in order to start."""

    kind: StepKind
    """What the target is. `shell` is a shell script, `script` a Python script; `shell-code` and `code` follow `-c`."""
    target: str
    """The path, name or source, after variables are expanded."""
    directory: str | None = WORKDIR
    """The working directory, or None if it is known only at run time."""
    interpreter: str | None = None
    """The Python or shell that runs the target. For a program, it is None if the container starts it directly."""
    python_path: tuple[str, ...] = ()
    """The absolute entries of PYTHONPATH."""
    search_path: str | None = None
    """PATH, if the container or the command sets it."""
    is_required: bool = True
    """False if the step runs only under a condition, or if the command continues when the step fails."""
    may_be_created: bool = False
    """Whether an earlier step, such as a download, may create the target."""
    may_be_installed: bool = False
    """Whether the step may find packages that the image lacks, for example after `pip install`."""
    arguments: tuple[str, ...] = ()
    """The target's own arguments. An argument that names a file which an earlier step may write is left empty."""

    @property
    def path(self) -> str | None:
        """The target's absolute path, or None if the target is not a path or the working directory is unknown."""
        if self.kind in ("module", "code", "shell-code") or (self.kind == "program" and "/" not in self.target):
            return None
        return absolute(self.directory, self.target)


def absolute(directory: str | None, path: str) -> str | None:
    if path.startswith("/"):
        return posixpath.normpath("/" + path.lstrip("/"))
    return posixpath.normpath(posixpath.join(directory, path)) if directory else None


def in_workdir(path: str) -> bool:
    return f"{path}/".startswith(f"{WORKDIR}/")


class Files(Protocol):
    """A container's file system."""

    def read(self, path: str) -> str | None:
        """Return a text file's content, or None. `path` is absolute."""

    def locate(self, program: str) -> str | None:
        """Return the path of a program on PATH, or None."""


@dataclass
class MountedDirectory:
    """A host directory, presented as it appears in a container that mounts it at /work."""

    root: Path
    consulted: set[Path] = field(default_factory=set)
    """The paths that the parser asked for. Its result depends on them, whether or not they exist."""

    def host_path(self, path: str | None) -> Path | None:
        return self.root / posixpath.relpath(path, WORKDIR) if path and in_workdir(path) else None

    def read(self, path: str) -> str | None:
        if file := self.host_path(path):
            self.consulted.add(file)
            with suppress(OSError, ValueError, RuntimeError):
                is_inside = file.resolve().is_relative_to(self.root.resolve())
                if is_inside and file.is_file() and file.stat().st_size <= MAX_SCRIPT_BYTES:
                    return read_text(file)
        return None

    def locate(self, program: str) -> None:
        return None
