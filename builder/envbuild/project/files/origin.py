"""Finds the repository and the commit that a project's files come from."""

import hashlib
import os
import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from envbuild.project.files.git import git, listed
from envbuild.util.redact import redact

_REMOTE = re.compile(
    r"(?:https?://(?P<web>[\w.-]+(?::\d+)?)/|(?:ssh|git)://(?:[\w.-]+@)?(?P<ssh>[\w.-]+)(?::\d+)?/"
    r"|(?:[\w.-]+@)?(?P<scp>[\w.-]{2,}):(?!//)/?)(?P<path>[\w.~%/-]+?)(?:\.git)?/?",
    re.ASCII,
)


def source_of(directory: Path) -> str | None:
    """Return the https URL of the remote `origin`, without credentials, or None if it is missing or local."""
    remote = git(directory, "config", "--get", "remote.origin.url").strip()
    match = _REMOTE.fullmatch(redact(remote) if "://" in remote else remote)
    return match and f"https://{match['web'] or match['ssh'] or match['scp']}/{match['path']}"


def revision_of(directory: Path, files: Collection[PurePosixPath]) -> str | None:
    """Return the current commit, followed by `-dirty` if one of the files was changed or any file was deleted.

    `git status` is not used, because it would run the filter programs that the repository's configuration names.
    """
    commit = git(directory, "rev-parse", "--verify", "HEAD").strip()
    rows = (row.split("\t", 1) for row in listed(directory, "ls-files", "--stage", "--recurse-submodules"))
    blobs = {name: details.split()[1] for details, name in rows if not details.startswith("160000")}
    if not (commit and blobs):
        return None
    staged = listed(
        directory, "diff-index", "--cached", "--relative", "--name-only", "--ignore-submodules=dirty", "HEAD"
    )
    committed = blobs | dict.fromkeys(staged, "")
    none_deleted = all(os.path.lexists(directory / name) for name in committed)
    is_clean = none_deleted and all(_is_blob(directory / file, committed.get(str(file))) for file in files)
    return commit if is_clean else f"{commit}-dirty"


def converted_to_crlf(directory: Path) -> list[str]:
    """Return the files that are committed with LF and checked out with CRLF, unless their attributes ask for that."""
    rows = (row.split("\t", 1) for row in listed(directory, "ls-files", "--eol"))
    return [name for details, name in rows if details.split()[:2] == ["i/lf", "w/crlf"] and "eol=crlf" not in details]


def _is_blob(path: Path, blob: str | None) -> bool:
    if not blob:
        return False
    content = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()

    def name_of(content: bytes) -> str:
        return hashlib.new("sha1" if len(blob) == 40 else "sha256", b"blob %d\0" % len(content) + content).hexdigest()

    return name_of(content) == blob or name_of(content.replace(b"\r\n", b"\n")) == blob
