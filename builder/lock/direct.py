"""Pinning a requirement that gives an address: a git repository, a wheel or a source archive."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from builder.errors import BadInput, HashMismatch
from builder.events import SILENT, Reporter
from builder.lock.indexes import filename_in
from builder.model.lock import UNNAMED, LockedFile
from builder.redact import redact
from builder.sources import git
from builder.sources.addresses import Sources
from builder.sources.download import measure
from builder.store.files import Store

_GIT_SCHEMES = ("git", "git+git", "git+http", "git+https", "git+ssh", "git+file")
_HASH = re.compile(r"[0-9a-f]{7,64}")
_COMMIT_ARCHIVE = re.compile(r"[0-9a-f]{40,64}\.tar")
_FORM = re.compile(r"(?:[\w.-]+\s*(?P<extras>\[[^]]*])?\s*@\s*)?(?P<url>[a-z+]+://\S+)(?:\s+;\s*(?P<marker>.+))?")


@dataclass(frozen=True)
class Address:
    url: str
    extras: str
    """With its brackets, or empty."""
    marker: str | None


def address_in(requirement: str) -> Address | None:
    found = _FORM.fullmatch(requirement.strip())
    return Address(found["url"], found["extras"] or "", found["marker"]) if found else None


def pin(
    address: str, sources: Sources, store: Store, kept: Sequence[LockedFile] = (), reporter: Reporter = SILENT
) -> LockedFile:
    """The file at an address, or the one of `kept` that came from there.

    Its name and version are stand-ins until its metadata has been read.
    """
    parts = urlsplit(address)
    options = {key: values[0] for key, values in parse_qs(parts.fragment).items()}
    folder = "/".join(PurePosixPath(options.get("subdirectory", "")).parts) or None
    if parts.password or parts.query or (parts.username and "ssh" not in parts.scheme):
        raise BadInput(
            f"The URL {redact(address)} holds credentials, which would end up in "
            "the lock. Leave them out, and put them in ~/.netrc or git's credential helper."
        )
    kept = [file for file in kept if file.subdirectory == folder]
    if parts.scheme in _GIT_SCHEMES:
        repository, _, revision = parts.path.partition("@")
        url = f"{parts.scheme.removeprefix('git+')}://{parts.netloc}{repository}"
        file = _pin_commit(url, unquote(revision) or "HEAD", store, kept, reporter)
    elif parts.scheme in ("http", "https") and parts.path.endswith((".whl", ".tar.gz", ".zip")):
        file = _pin_archive(address.partition("#")[0], options.get("sha256"), sources, store, kept)
    else:
        raise BadInput(f"{address} cannot be locked. Give a git+https URL, or that of a .whl, .tar.gz or .zip file.")
    return replace(file, subdirectory=folder)


def _pin_commit(url: str, revision: str, store: Store, kept: Sequence[LockedFile], reporter: Reporter) -> LockedFile:
    for file in kept:
        if (file.source, file.url) != ("git", url) or not _COMMIT_ARCHIVE.fullmatch(file.path):
            continue
        commit = file.path.removesuffix(".tar")
        if _HASH.fullmatch(revision):
            is_same = commit.startswith(revision)
        elif file.revision:
            is_same = file.revision == revision
        else:  # the first release did not record what was asked for
            is_same = git.has_passed(url, revision, commit)
        if is_same:
            return file
    commit, path = git.export(url, revision, store, reporter)
    return LockedFile(
        UNNAMED, "0", "git", f"{commit}.tar", size=path.stat().st_size, sha256=path.name, url=url, revision=revision
    )


def _pin_archive(
    url: str, wanted: str | None, sources: Sources, store: Store, kept: Sequence[LockedFile]
) -> LockedFile:
    filename = filename_in(url)
    for file in kept:
        if (file.source, file.url, file.path) == ("url", url, filename) and wanted in (None, file.sha256):
            return file
    size, sha256 = measure(sources.session, "url", url, store)
    if wanted not in (None, sha256):
        raise HashMismatch(f"{url} has sha256 {sha256}, not the one in its requirement. Check both.")
    return LockedFile(UNNAMED, "0", "url", filename, size=size, sha256=sha256, url=url)
