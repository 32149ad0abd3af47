"""Where a submodule may be fetched from. A .gitmodules file may be anyone's."""

import re
from collections import defaultdict

_HOST = r"(?:\w[\w.-]*|\[[\da-fA-F:.]+\])"
_REMOTE = re.compile(rf"(?:https?|ssh|git)://(?:\w[^/]*@)?{_HOST}(?::\d+)?/.*")
_SCP = re.compile(rf"(?:\w[\w.-]*@)?(?P<host>(?=[^:]{{2}}){_HOST}):(?!:|//)/?(?P<path>.+)")  # C:x is a directory
_SSH_OR_GIT = re.compile(rf"(?:ssh|git)://(?:[\w.-]+@)?(?P<host>{_HOST})/(?P<path>.+)")
_ROOT = re.compile(r"[a-z]+://[^/]*/|/|[^/]+?:")


def by_path(listing: str) -> dict[str, dict[str, str]]:
    """Each submodule's settings, from the output of `git config --list -z`."""
    by_name: dict[str, dict[str, str]] = defaultdict(dict)
    for entry in listing.split("\0"):
        if found := re.fullmatch(r"submodule\.(.+)\.(\w+)\n(.*)", entry):
            by_name[found[1]][found[2]] = found[3]
    return {settings["path"].rstrip("/"): settings for settings in by_name.values() if "path" in settings}


def addresses(written: str, parent: str) -> list[str]:
    """The addresses to try for a submodule of the repository at `parent`. There are none if it is not allowed."""
    if not written.isprintable():
        return []
    if written.startswith(("./", "../")):
        return _relative(written, parent)
    if found := _SCP.fullmatch(written) or _SSH_OR_GIT.fullmatch(written):
        # Authors write what works with their own key, or did before GitHub closed the git protocol. A commit has the
        # same files by any road.
        return [f"https://{found['host']}/{found['path']}", written]
    is_allowed = _REMOTE.fullmatch(written) or (_is_local(written) and _is_local(parent))
    return [written] if is_allowed else []


def _is_local(address: str) -> bool:
    return address.startswith(("file://", "/"))


def _relative(written: str, parent: str) -> list[str]:
    """As git resolves it, except that it cannot climb out of the host."""
    root = found[0] if (found := _ROOT.match(parent)) else f"{parent}/"
    parts = parent[len(root) :].rstrip("/").split("/")
    for part in written.split("/"):
        if part == "..":
            if not parts:
                return []
            parts.pop()
        elif part not in ("", "."):
            parts.append(part)
    address = root + "/".join(parts)
    # After `host:`, one more colon would name a program for git to run.
    return [] if root.endswith(":") and not _SCP.fullmatch(address) else [address]
