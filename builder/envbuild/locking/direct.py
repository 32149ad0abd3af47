"""Pins a requirement that is a URL: a git repository, a wheel or a source archive."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from envbuild.cache.content import Cache
from envbuild.errors import BadInput, HashMismatch
from envbuild.locking.git.archive import export
from envbuild.locking.git.remote import commit_of
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.sources.download import measure_if_changed
from envbuild.locking.sources.pages import filename_in
from envbuild.model.lock import UNNAMED, LockedFile
from envbuild.util.redact import redact
from envbuild.util.reporter import SILENT, Reporter

_GIT_SCHEMES = ("git", "git+git", "git+http", "git+https", "git+ssh", "git+file")
_POSSIBLY_A_HASH = re.compile(r"[0-9a-f]{7,64}")
_CERTAINLY_A_HASH = re.compile(r"(?!\d{1,39}$)[0-9a-f]{7,64}")  # a tag may be a date, such as 20250101
_COMMIT_ARCHIVE = re.compile(r"[0-9a-f]{40,64}\.tar")
_FORM = re.compile(r"(?:[\w.-]+\s*(?P<extras>\[[^]]*])?\s*@\s*)?(?P<url>[a-z+]+://\S+)(?:\s+;\s*(?P<marker>.+))?")


@dataclass(frozen=True)
class DirectReference:
    """The parts of a requirement of the form `name[extras] @ url ; marker`, in which only the URL is mandatory."""

    url: str
    extras: str
    """The extras with their brackets, such as `[dev]`, or an empty string."""
    marker: str | None


@dataclass(frozen=True)
class _ParsedUrl:
    url: str
    subdirectory: str | None
    revision: str | None = None
    """The branch, tag or commit of a git repository. None for any other URL."""
    sha256: str | None = None


def parse_direct_reference(requirement: str) -> DirectReference | None:
    """Parse a requirement that is a URL. Return None for a requirement that names a package on an index."""
    match = _FORM.fullmatch(requirement.strip())
    return DirectReference(match["url"], match["extras"] or "", match["marker"]) if match else None


def pin(
    url: str, sources: Sources, cache: Cache, kept: Sequence[LockedFile] = (), reporter: Reporter = SILENT
) -> LockedFile:
    """Return the locked file for a URL: a matching file in `kept`, or else whatever is at the URL now.

    A new file has a placeholder name and version, which the caller replaces after reading the file's metadata.
    """
    target = _parse(url)
    if file := _find_kept(target, kept):
        if target.revision and not file.revision and not _POSSIBLY_A_HASH.fullmatch(target.revision):
            reporter.warn(
                f"The lock does not say which branch or tag of {target.url} it was made from, so commit "
                f"{file.content_id[:12]} is kept. To get the current commit of {target.revision}, use --upgrade."
            )
            return replace(file, revision=target.revision)
        return file
    if target.revision:
        commit, path = export(target.url, target.revision, cache, sources.network.child_env(), reporter)
        file = LockedFile(UNNAMED, "0", "git", f"{commit}.tar", path.stat().st_size, path.name)
    else:
        size, sha256 = measure_if_changed(sources.session, target.url, cache)
        if target.sha256 not in (None, sha256):
            raise HashMismatch(
                f"{target.url} has sha256 {sha256}, but its requirement gives another hash. Check the URL and the hash."
            )
        file = LockedFile(UNNAMED, "0", "url", filename_in(target.url), size, sha256)
    return replace(file, url=target.url, revision=target.revision, subdirectory=target.subdirectory)


def current_content(url: str, sources: Sources, cache: Cache, kept: Sequence[LockedFile] = ()) -> str | None:
    """Return the commit or the sha256 that a URL points to now.

    Returns None if the content cannot change, because the URL contains a hash or a file in `kept` pins the URL.
    """
    target = _parse(url)
    if target.sha256 or _CERTAINLY_A_HASH.fullmatch(target.revision or "") or _find_kept(target, kept):
        return None
    if target.revision:
        return commit_of(target.url, target.revision, sources.network.child_env())
    return measure_if_changed(sources.session, target.url, cache).sha256


def _parse(url: str) -> _ParsedUrl:
    parts = urlsplit(url)
    fragment = {key: values[0] for key, values in parse_qs(parts.fragment).items()}
    subdirectory = "/".join(PurePosixPath(fragment.get("subdirectory", "")).parts) or None
    if parts.password or parts.query or (parts.username and "ssh" not in parts.scheme):
        raise BadInput(
            f"The URL {redact(url)} contains credentials, which would end up in the lock. "
            "Remove them from the URL, and put them in ~/.netrc or git's credential helper."
        )
    if parts.scheme in _GIT_SCHEMES:
        path, _, revision = parts.path.partition("@")
        repository = f"{parts.scheme.removeprefix('git+')}://{parts.netloc}{path}"
        return _ParsedUrl(repository, subdirectory, revision=unquote(revision) or "HEAD")
    if parts.scheme in ("http", "https") and parts.path.endswith((".whl", ".tar.gz", ".zip")):
        return _ParsedUrl(url.partition("#")[0], subdirectory, sha256=fragment.get("sha256"))
    raise BadInput(f"{url} cannot be locked. Give a git+https URL, or the URL of a .whl, .tar.gz or .zip file.")


def _find_kept(target: _ParsedUrl, kept: Sequence[LockedFile]) -> LockedFile | None:
    same_location = (file for file in kept if (file.url, file.subdirectory) == (target.url, target.subdirectory))
    return next((file for file in same_location if _satisfies(file, target)), None)


def _satisfies(file: LockedFile, target: _ParsedUrl) -> bool:
    if not target.revision:
        return (file.source, file.path) == ("url", filename_in(target.url)) and target.sha256 in (None, file.sha256)
    if file.source != "git" or not _COMMIT_ARCHIVE.fullmatch(file.path):
        return False
    if file.revision == target.revision and not _CERTAINLY_A_HASH.fullmatch(target.revision):
        return True
    if _POSSIBLY_A_HASH.fullmatch(target.revision):
        return file.content_id.startswith(target.revision)
    return not file.revision  # a lock that records no revision keeps its commit, so that locking again moves nothing
