"""Getting one locked file into the store."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

import requests

from envbuild.cache.answers import recall
from envbuild.cache.content import Cache, sha256_of
from envbuild.errors import HashMismatch, NetworkError
from envbuild.locking.sources import git, http
from envbuild.locking.sources.addresses import Sources
from envbuild.model.lock import LockedFile
from envbuild.util.redact import redact
from envbuild.util.reporter import Reporter

_CHUNK = 1 << 18
_TRIES_WITHOUT_PROGRESS = 4


def download(
    file: LockedFile, snapshots: Mapping[str, str], *, sources: Sources | None, cache: Cache, reporter: Reporter
) -> Path:
    """The file's path in the store. With no `sources`, it must be there already."""
    with cache.producing(file.sha256) as partial:
        if cache.has(file.sha256):
            return cache.path(file.sha256)
        if not sources:
            raise NetworkError(f"{file.filename} is not in the store. Run the command once without --offline.")
        if file.source == "git":
            return git.restore(file.url or "", file.content_id, file.sha256, cache)
        failures, mismatch = [], None
        with reporter.transfer(file.filename, file.size) as advance:

            def arrived(size: int) -> None:
                cache.check_wanted()
                advance(size)

            for url in sources.urls(file, snapshots):
                try:
                    with sources.reaching(file.source, url):
                        _get_checked(sources.session, url, file=file, partial=partial, arrived=arrived)
                    return cache.keep(partial, file.sha256)
                except http.Unreachable as error:
                    failures.append(error)
                except HashMismatch as error:
                    mismatch = error
        raise mismatch or http.nowhere(file.source, failures)


def _get_checked(
    session: requests.Session, url: str, *, file: LockedFile, partial: Path, arrived: Callable[[int], None]
) -> None:
    # The second round starts from nothing, in case the fault was in an earlier run's bytes or in transit.
    for _ in range(2):
        _get_resuming(session, url, partial=partial, size=file.size, arrived=arrived)
        if (found := sha256_of(partial)) == file.sha256:
            return
        partial.unlink()
    raise HashMismatch(
        f"{file.filename} from {redact(url)} has sha256 {found}, but the lock says {file.sha256}. It was not "
        "kept. Either a mirror or proxy alters the file (try another), or the lock is wrong (lock again)."
    )


def _get_resuming(
    session: requests.Session, url: str, *, partial: Path, size: int, arrived: Callable[[int], None]
) -> None:
    def held() -> int:
        return partial.stat().st_size if partial.exists() else 0

    most, tries = held(), 0
    while not partial.exists() or held() < size:
        start = held()
        try:
            response = http.get(session, url, start)
            with response, partial.open("ab" if response.status_code == 206 else "wb") as output:
                for chunk in response.raw.stream(_CHUNK, decode_content=False):
                    output.write(chunk)
                    arrived(output.tell())
                    if output.tell() > size:
                        break
            return
        except http.TRANSPORT_ERRORS as error:
            if isinstance(error, requests.HTTPError) or not held():  # the session has retried these already
                raise
            most, tries = (held(), 0) if held() > most else (most, tries + 1)
            if tries == _TRIES_WITHOUT_PROGRESS:
                raise
            time.sleep(tries * 2)


def measure_if_changed(session: requests.Session, url: str, cache: Cache) -> tuple[int, str]:
    """Do as `measure` for a URL of the user's, but download nothing if the headers say that the file is as it was."""
    with http.reaching("url", url), http.get(session, url) as response:

        def read() -> tuple[int, str]:
            path = cache.put(response.raw.stream(_CHUNK, decode_content=False))
            return path.stat().st_size, path.name

        tag, modified, length = (response.headers.get(name) for name in ("ETag", "Last-Modified", "Content-Length"))
        return recall(cache, "url", (url, tag, modified, length), tuple[int, str], read, afresh=not (tag or modified))


def measure(session: requests.Session, source: str, url: str, cache: Cache) -> tuple[int, str]:
    """The size and sha256 of a file that its index gives no hash for. The file is kept, since a build will want it."""
    with http.reaching(source, url), http.get(session, url) as response:
        path = cache.put(response.raw.stream(_CHUNK, decode_content=False))
    return path.stat().st_size, path.name
