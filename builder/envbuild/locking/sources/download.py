"""Downloads files into the cache, resuming interrupted transfers and checking hashes."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import requests

from envbuild.cache.content import Cache, sha256_of
from envbuild.cache.records import recall
from envbuild.errors import HashMismatch, NetworkError
from envbuild.locking.git.archive import restore
from envbuild.locking.sources import http
from envbuild.locking.sources.addresses import Sources
from envbuild.model.lock import LockedFile
from envbuild.util.redact import redact
from envbuild.util.reporter import Reporter

_CHUNK = 1 << 18
_TRIES_WITHOUT_PROGRESS = 4


class SizeAndHash(NamedTuple):
    size: int
    sha256: str


def download(
    file: LockedFile, snapshots: Mapping[str, str], *, sources: Sources | None, cache: Cache, reporter: Reporter
) -> Path:
    """Return a locked file's path in the cache, and download the file first if necessary.

    `sources` is None in offline mode, where a file that is not in the cache is an error.
    """
    with cache.producing(file.sha256) as partial:
        if cache.has(file.sha256):
            return cache.path(file.sha256)
        if not sources:
            raise NetworkError(f"{file.filename} is not in the cache. Run the command once without --offline.")
        if file.source == "git":
            return restore(file.url or "", file.content_id, file.sha256, cache, sources.network.child_env())
        failures, mismatch = [], None
        with reporter.transfer(file.filename, file.size) as advance:

            def on_progress(size: int) -> None:
                cache.check_wanted()
                advance(size)

            for url in sources.urls(file, snapshots):
                try:
                    with sources.reaching(file.source, url):
                        _get_verified(sources.session, url, file=file, partial=partial, on_progress=on_progress)
                    return cache.keep(partial, file.sha256)
                except http.Unreachable as error:
                    failures.append(error)
                except HashMismatch as error:
                    mismatch = error
        raise mismatch or http.all_unreachable(file.source, failures)


def measure(session: requests.Session, source: str, url: str, cache: Cache) -> SizeAndHash:
    """Download a file to find its size and hash. The file stays in the cache, since a build will need it."""
    with http.reaching(source, url), http.get(session, url) as response:
        return _save(response, cache)


def measure_if_changed(session: requests.Session, url: str, cache: Cache) -> SizeAndHash:
    """Return the size and hash of the file at a URL, from the cache if its HTTP headers are unchanged."""
    with http.reaching("url", url), http.get(session, url) as response:
        etag, modified, length = (response.headers.get(name) for name in ("ETag", "Last-Modified", "Content-Length"))
        key = (url, etag, modified, length)
        return recall(cache, "url", key, SizeAndHash, lambda: _save(response, cache), afresh=not (etag or modified))


def _save(response: requests.Response, cache: Cache) -> SizeAndHash:
    path = cache.put(response.raw.stream(_CHUNK, decode_content=False))
    return SizeAndHash(path.stat().st_size, path.name)


def _get_verified(
    session: requests.Session, url: str, *, file: LockedFile, partial: Path, on_progress: Callable[[int], None]
) -> None:
    # The second attempt starts from an empty file, in case the bytes were damaged in transit or by an earlier run.
    for _ in range(2):
        _get_resuming(session, url, partial=partial, size=file.size, on_progress=on_progress)
        if (actual := sha256_of(partial)) == file.sha256:
            return
        partial.unlink()
    raise HashMismatch(
        f"{file.filename} from {redact(url)} has sha256 {actual}, but the lock says {file.sha256}. The download was "
        "discarded. Either a mirror or proxy alters the file (try another), or the lock is wrong (lock again)."
    )


def _get_resuming(
    session: requests.Session, url: str, *, partial: Path, size: int, on_progress: Callable[[int], None]
) -> None:
    def received() -> int:
        return partial.stat().st_size if partial.exists() else 0

    furthest, tries = received(), 0
    while not partial.exists() or received() < size:
        try:
            response = http.get(session, url, received())
            with response, partial.open("ab" if response.status_code == 206 else "wb") as output:
                for chunk in response.raw.stream(_CHUNK, decode_content=False):
                    output.write(chunk)
                    on_progress(output.tell())
                    if output.tell() > size:
                        break
            return
        except http.TRANSPORT_ERRORS as error:
            if isinstance(error, requests.HTTPError) or not received():  # the session has already retried these
                raise
            furthest, tries = (received(), 0) if received() > furthest else (furthest, tries + 1)
            if tries == _TRIES_WITHOUT_PROGRESS:
                raise
            time.sleep(tries * 2)
