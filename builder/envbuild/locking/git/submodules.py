"""Lists a commit's submodules, and decides which URLs they may be fetched from. .gitmodules is untrusted input."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from envbuild.errors import NetworkError
from envbuild.locking.git.remote import BareClone

_HOST = r"(?:\w[\w.-]*|\[[\da-fA-F:.]+\])"
_REMOTE = re.compile(rf"(?:https?|ssh|git)://(?:\w[^/]*@)?{_HOST}(?::\d+)?/.*")
_SCP = re.compile(rf"(?:\w[\w.-]*@)?(?P<host>(?=[^:]{{2}}){_HOST}):(?!:|//)/?(?P<path>.+)")  # C:x is a directory
_SSH_OR_GIT = re.compile(rf"(?:ssh|git)://(?:[\w.-]+@)?(?P<host>{_HOST})/(?P<path>.+)")
_ROOT = re.compile(r"[a-z]+://[^/]*/|/|[^/]+?:")
_GITLINK_MODE = "160000 "


class Submodule(NamedTuple):
    path: str
    commit: str
    url: str
    """The URL as written in .gitmodules, or an empty string if that file gives none."""


def list_submodules(clone: BareClone, commit: str) -> Iterator[Submodule]:
    """Yield a commit's direct submodules. Their paths come from the commit's tree, and not from .gitmodules."""
    gitlinks = [entry for entry in clone.git("ls-tree", "-rz", commit).split("\0") if entry.startswith(_GITLINK_MODE)]
    if not gitlinks:
        return
    try:
        listing = clone.git("config", "--no-includes", f"--blob={commit}:.gitmodules", "--list", "-z")
    except NetworkError:  # the file is missing or malformed
        listing = ""
    declared = _settings_by_path(listing)
    for entry in gitlinks:
        mode_type_and_hash, _, path = entry.partition("\t")
        settings = declared.get(path, {})
        if settings.get("update") != "none":
            yield Submodule(path, mode_type_and_hash.split()[2], settings.get("url", ""))


def candidate_urls(url: str, parent: str) -> list[str]:
    """Return the URLs to try for a submodule of the repository at `parent`. A forbidden `url` gives an empty list."""
    if not url.isprintable():
        return []
    if url.startswith(("./", "../")):
        return _resolve_relative(url, parent)
    if match := _SCP.fullmatch(url) or _SSH_OR_GIT.fullmatch(url):
        # Authors write a URL that works with their own SSH key, or that worked before GitHub disabled the git protocol.
        # HTTPS is tried first, since a commit has the same files over any protocol.
        return [f"https://{match['host']}/{match['path']}", url]
    is_allowed = _REMOTE.fullmatch(url) or (_is_local(url) and _is_local(parent))
    return [url] if is_allowed else []


def _settings_by_path(listing: str) -> dict[str, dict[str, str]]:
    """Parse the output of `git config --list -z` into each submodule's settings, keyed by the submodule's path."""
    by_name: dict[str, dict[str, str]] = defaultdict(dict)
    for entry in listing.split("\0"):
        if match := re.fullmatch(r"submodule\.(.+)\.(\w+)\n(.*)", entry):
            by_name[match[1]][match[2]] = match[3]
    return {settings["path"].rstrip("/"): settings for settings in by_name.values() if "path" in settings}


def _is_local(url: str) -> bool:
    return url.startswith(("file://", "/"))


def _resolve_relative(relative: str, parent: str) -> list[str]:
    """Resolve a relative submodule URL as git does, but return an empty list if the URL leaves the parent's host."""
    root = match[0] if (match := _ROOT.match(parent)) else f"{parent}/"
    parts = parent[len(root) :].rstrip("/").split("/")
    for part in relative.split("/"):
        if part == "..":
            if not parts:
                return []
            parts.pop()
        elif part not in ("", "."):
            parts.append(part)
    url = root + "/".join(parts)
    # After `host:`, a second colon would name a program for git to run.
    return [] if root.endswith(":") and not _SCP.fullmatch(url) else [url]
