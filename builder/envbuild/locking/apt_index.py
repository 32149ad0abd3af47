"""Reading an apt repository's list of packages, over HTTPS or with its signature checked."""

import gzip
import hashlib
import lzma
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

from debian.deb822 import Release

from envbuild.cache.content import Cache
from envbuild.locking.apt_signature import signed_text
from envbuild.locking.sources import http
from envbuild.locking.sources.addresses import Sources, snapshot_moment
from envbuild.model.lock import LockedFile
from envbuild.model.platform import LINUX_AMD64

T = TypeVar("T")

_PACKAGES = f"binary-{LINUX_AMD64.architecture}/Packages.xz"
_FIELD = re.compile(r"^([\w-]+): (.*)$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Stanza:
    """One package, kept as text: of Debian's 60,000 only a hundred are ever looked at."""

    source: str
    text: str

    @property
    def fields(self) -> dict[str, str]:
        return dict(_FIELD.findall(self.text))

    def locked(self) -> LockedFile:
        fields = self.fields
        path = fields["Filename"].removeprefix("./")
        return LockedFile(
            fields["Package"], fields["Version"], self.source, path, size=int(fields["Size"]), sha256=fields["SHA256"]
        )


Index = dict[str, list[Stanza]]


class Edition(NamedTuple):
    """Which list of a suite's packages an address has now."""

    root: str
    sha256: str
    moment: str


def current_edition(sources: Sources, source: str, suite: str) -> Edition:
    """It takes only the Release file, which is a sixtieth of the list."""

    def read(archive: _Suite) -> Edition:
        return Edition(archive.root, archive.sha256(f"main/{_PACKAGES}"), archive.moment)

    return _from_any_address(sources, source, suite, read)


def read_debian(
    sources: Sources, source: str, suite: str, area: str = "main", *, first: str | None = None
) -> tuple[Index, str]:
    """The packages of a suite, from the first address that has it, and a moment at which a snapshot holds them.

    `first` is an address that is known to answer.
    """

    def read(archive: _Suite) -> tuple[Index, str]:
        return _index(source, lzma.decompress(archive.read(f"{area}/{_PACKAGES}"))), archive.moment

    return _from_any_address(sources, source, suite, read, first)


def fetch_contents(sources: Sources, cache: Cache, architecture: str) -> Path:
    """The gzipped list of every file in Debian's packages of one architecture, or `all`. The store keeps it."""
    name = f"main/Contents-{architecture}.gz"

    def fetch(archive: _Suite) -> Path:
        sha256 = archive.sha256(name)
        return cache.path(sha256) if cache.has(sha256) else cache.put([archive.read(name)])

    return _from_any_address(sources, "debian", LINUX_AMD64.debian_suite, fetch)


def read_flat(sources: Sources, source: str) -> Index:
    """One of NVIDIA's repositories. We hold no key for them, so they are read over HTTPS only."""
    url = f"{_over_https(sources.root(source))}/Packages.gz"
    try:
        return _index(source, gzip.decompress(sources.read(source, url)))
    except (gzip.BadGzipFile, EOFError) as error:
        raise http.unreachable(source, url, "the answer is not a list of packages") from error


class _Suite:
    """A suite at one address, whose files are held against its Release file."""

    def __init__(self, sources: Sources, source: str, root: str, suite: str) -> None:
        self._sources, self._source, self.root, self._base = sources, source, root, f"{root}/dists/{suite}"
        url = f"{self._base}/InRelease"
        text, is_public = sources.read(source, url), sources.is_public_mirror(url)
        if is_public or not url.startswith("https:"):
            if not (signed := signed_text(text, sources)):
                raise http.unreachable(source, url, "it does not carry Debian's signature")
            text = signed
        self._release = Release(text)
        # Debian has signed other suites too, and old lists that lack today's security updates.
        is_outdated = is_public and self._has_expired and not sources.is_release_archive(url)
        if is_outdated or (is_public and self._release.get("Codename") != suite):
            raise http.unreachable(source, url, f"it is not the current list of {suite}")

    @property
    def _has_expired(self) -> bool:
        until = self._release.get("Valid-Until")
        return until is not None and parsedate_to_datetime(until) < datetime.now(UTC)

    @property
    def moment(self) -> str:
        # The snapshot archive imports a few times a day, and answers with its last import before the time asked for.
        return snapshot_moment(parsedate_to_datetime(self._release["Date"]) + timedelta(days=2))

    def sha256(self, name: str) -> str:
        hashes = {entry["name"]: entry["sha256"] for entry in self._release.get("SHA256", ())}
        if self._release.get("Origin") != "Debian" or name not in hashes:
            cause = f"this is not a Debian archive for {LINUX_AMD64.architecture}"
            raise http.unreachable(self._source, f"{self._base}/InRelease", cause)
        return str(hashes[name])

    def read(self, name: str) -> bytes:
        sha256, url = self.sha256(name), f"{self._base}/{name}"
        data = self._sources.read(self._source, url)
        if hashlib.sha256(data).hexdigest() != sha256 and self._release.get("Acquire-By-Hash") == "yes":
            # A mirror or cache can hold the two files from different updates. Earlier lists stay under their hash.
            with suppress(http.Unreachable):
                data = self._sources.read(self._source, f"{url.rpartition('/')[0]}/by-hash/SHA256/{sha256}")
        if hashlib.sha256(data).hexdigest() != sha256:
            cause = "it does not match the Release file, as happens for a few minutes while a mirror is updated"
            raise http.unreachable(self._source, url, cause)
        return data


def _from_any_address(
    sources: Sources, source: str, suite: str, read: Callable[[_Suite], T], first: str | None = None
) -> T:
    failures = []
    roots = sources.debian_roots(source, snapshot_moment(datetime.now(UTC)))
    for root in sorted(roots, key=lambda root: root != first):
        try:
            return read(_Suite(sources, source, root, suite))
        except http.Unreachable as error:
            failures.append(error)
    raise http.nowhere(source, failures)


def _index(source: str, listing: bytes) -> Index:
    index: Index = {}
    for text in _stanzas(listing):
        if name := re.search(r"^Package: (\S+)", text, re.MULTILINE):
            index.setdefault(name[1], []).append(Stanza(source, text))
    return index


def _stanzas(listing: bytes) -> Iterator[str]:
    for found in re.finditer(rb"(?:[^\n]+\n?)+", listing):
        yield found[0].decode(errors="replace")


def _over_https(url: str) -> str:
    return re.sub("^http:", "https:", url)
