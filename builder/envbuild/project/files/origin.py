"""Which repository and commit some files come from."""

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
    """Return the web address of the remote `origin`, with no login. One on this machine has none."""
    remote = git(directory, "config", "--get", "remote.origin.url").strip()
    match = _REMOTE.fullmatch(redact(remote) if "://" in remote else remote)
    return match and f"https://{match['web'] or match['ssh'] or match['scp']}/{match['path']}"


def revision_of(directory: Path, files: Collection[PurePosixPath]) -> str | None:
    """Return the current commit, with `-dirty` after it if one of the files differs from it or a file was deleted.

    `git status` is not asked, since it would run the filters that the repository's settings name.
    """
    commit = git(directory, "rev-parse", "--verify", "HEAD").strip()
    rows = (row.split("\t", 1) for row in listed(directory, "ls-files", "--stage", "--recurse-submodules"))
    blobs = {name: about.split()[1] for about, name in rows if not about.startswith("160000")}
    if not (commit and blobs):
        return None
    staged = listed(
        directory, "diff-index", "--cached", "--relative", "--name-only", "--ignore-submodules=dirty", "HEAD"
    )
    committed = blobs | dict.fromkeys(staged, "")
    is_whole = all(os.path.lexists(directory / name) for name in committed)
    is_clean = is_whole and all(_is_blob(directory / file, committed.get(str(file))) for file in files)
    return commit if is_clean else f"{commit}-dirty"


def converted_to_crlf(directory: Path) -> list[str]:
    """Return the files that are committed with LF and checked out with CRLF, unless their attributes ask for that."""
    rows = (row.split("\t", 1) for row in listed(directory, "ls-files", "--eol"))
    return [name for about, name in rows if about.split()[:2] == ["i/lf", "w/crlf"] and "eol=crlf" not in about]


def _is_blob(path: Path, blob: str | None) -> bool:
    if not blob:
        return False
    content = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()

    def name_of(content: bytes) -> str:
        return hashlib.new("sha1" if len(blob) == 40 else "sha256", b"blob %d\0" % len(content) + content).hexdigest()

    return name_of(content) == blob or name_of(content.replace(b"\r\n", b"\n")) == blob
