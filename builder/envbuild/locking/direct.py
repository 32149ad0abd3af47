"""Pinning a requirement that gives an address: a git repository, a wheel or a source archive."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from envbuild.cache.content import Cache
from envbuild.errors import BadInput, HashMismatch
from envbuild.locking.indexes import filename_in
from envbuild.locking.sources import git
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.sources.download import measure_if_changed
from envbuild.model.lock import UNNAMED, LockedFile
from envbuild.util.redact import redact
from envbuild.util.reporter import SILENT, Reporter

_GIT_SCHEMES = ("git", "git+git", "git+http", "git+https", "git+ssh", "git+file")
_HASH = re.compile(r"[0-9a-f]{7,64}")
_CERTAINLY_A_HASH = re.compile(r"(?!\d{1,39}$)[0-9a-f]{7,64}")  # a tag may be a date, such as 20250101
_COMMIT_ARCHIVE = re.compile(r"[0-9a-f]{40,64}\.tar")
_FORM = re.compile(r"(?:[\w.-]+\s*(?P<extras>\[[^]]*])?\s*@\s*)?(?P<url>[a-z+]+://\S+)(?:\s+;\s*(?P<marker>.+))?")


@dataclass(frozen=True)
class DirectReference:
    url: str
    extras: str
    """With its brackets, or empty."""
    marker: str | None


def address_in(requirement: str) -> DirectReference | None:
    found = _FORM.fullmatch(requirement.strip())
    return DirectReference(found["url"], found["extras"] or "", found["marker"]) if found else None


def pin(
    address: str, sources: Sources, cache: Cache, kept: Sequence[LockedFile] = (), reporter: Reporter = SILENT
) -> LockedFile:
    """The file at an address, or the one of `kept` that came from there.

    Its name and version are stand-ins until its metadata has been read.
    """
    target = _parse(address)
    if file := _kept_file(target, kept):
        return file
    if target.revision:
        commit, path = git.export(target.url, target.revision, cache, reporter)
        file = LockedFile(UNNAMED, "0", "git", f"{commit}.tar", path.stat().st_size, path.name)
    else:
        size, sha256 = measure_if_changed(sources.session, target.url, cache)
        if target.sha256 not in (None, sha256):
            raise HashMismatch(f"{target.url} has sha256 {sha256}, not the one in its requirement. Check both.")
        file = LockedFile(UNNAMED, "0", "url", filename_in(target.url), size, sha256)
    return replace(file, url=target.url, revision=target.revision, subdirectory=target.subdirectory)


def current_content(address: str, sources: Sources, cache: Cache, kept: Sequence[LockedFile] = ()) -> str | None:
    """Return the `content_id` that `pin` would give now, or None if the address or one of `kept` fixes it."""
    target = _parse(address)
    if target.sha256 or _CERTAINLY_A_HASH.fullmatch(target.revision or "") or _kept_file(target, kept):
        return None
    if target.revision:
        return git.commit_of(target.url, target.revision)
    return measure_if_changed(sources.session, target.url, cache)[1]


@dataclass(frozen=True)
class _Target:
    url: str
    subdirectory: str | None
    revision: str | None = None
    """Set for a git repository, and only for that."""
    sha256: str | None = None


def _parse(address: str) -> _Target:
    parts = urlsplit(address)
    options = {key: values[0] for key, values in parse_qs(parts.fragment).items()}
    directory = "/".join(PurePosixPath(options.get("subdirectory", "")).parts) or None
    if parts.password or parts.query or (parts.username and "ssh" not in parts.scheme):
        raise BadInput(
            f"The URL {redact(address)} holds credentials, which would end up in "
            "the lock. Leave them out, and put them in ~/.netrc or git's credential helper."
        )
    if parts.scheme in _GIT_SCHEMES:
        repository, _, revision = parts.path.partition("@")
        url = f"{parts.scheme.removeprefix('git+')}://{parts.netloc}{repository}"
        return _Target(url, directory, revision=unquote(revision) or "HEAD")
    if parts.scheme in ("http", "https") and parts.path.endswith((".whl", ".tar.gz", ".zip")):
        return _Target(address.partition("#")[0], directory, sha256=options.get("sha256"))
    raise BadInput(f"{address} cannot be locked. Give a git+https URL, or that of a .whl, .tar.gz or .zip file.")


def _kept_file(target: _Target, kept: Sequence[LockedFile]) -> LockedFile | None:
    same_location = (file for file in kept if (file.url, file.subdirectory) == (target.url, target.subdirectory))
    return next((file for file in same_location if _satisfies(file, target)), None)


def _satisfies(file: LockedFile, target: _Target) -> bool:
    if not target.revision:
        return (file.source, file.path) == ("url", filename_in(target.url)) and target.sha256 in (None, file.sha256)
    if file.source != "git" or not _COMMIT_ARCHIVE.fullmatch(file.path):
        return False
    if file.revision == target.revision and not _CERTAINLY_A_HASH.fullmatch(target.revision):
        return True
    if _HASH.fullmatch(target.revision):
        return file.content_id.startswith(target.revision)
    # The first release did not record what was asked for.
    return not file.revision and git.has_passed(target.url, target.revision, file.content_id)
