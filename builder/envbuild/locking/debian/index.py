"""Reads the package index of an apt repository, authenticated by HTTPS or by Debian's signature."""

import gzip
import hashlib
import lzma
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

from debian.deb822 import Release

from envbuild.cache.content import Cache
from envbuild.locking.debian.signature import verify_signature
from envbuild.locking.sources import http
from envbuild.locking.sources.addresses import Sources, snapshot_timestamp
from envbuild.model.lock import LockedFile
from envbuild.model.platform import Platform

T = TypeVar("T")

_FIELD = re.compile(r"^([\w-]+): (.*)$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Stanza:
    """One package's entry in an apt index. It is parsed on demand, since only about 100 of 60,000 entries are used."""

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


AptIndex = dict[str, list[Stanza]]
"""The entries of an apt index, by package name."""


class IndexVersion(NamedTuple):
    """Identifies the package index that a Debian mirror currently serves."""

    root: str
    """The mirror's base URL."""
    sha256: str
    timestamp: str
    """The timestamp of a Debian snapshot that has the packages in this index."""


class DebianArchive:
    """Reads Debian's index files for one platform from the first mirror that has them.

    A `source` parameter is either `debian` or `debian-security`.
    """

    def __init__(self, platform: Platform, sources: Sources) -> None:
        self.platform, self._sources = platform, sources
        self._packages = f"binary-{platform.architecture}/Packages.xz"

    def index_version(self, source: str) -> IndexVersion:
        """Identify a source's current index by downloading only the Release file, which is 60 times smaller."""
        name = f"main/{self._packages}"
        return self._from_any_mirror(
            source, lambda suite: IndexVersion(suite.root, suite.sha256(name), suite.timestamp)
        )

    def read_index(self, source: str, area: str = "main", *, preferred_root: str | None = None) -> tuple[AptIndex, str]:
        """Return a source's packages, and the timestamp of a Debian snapshot that has them.

        The mirror at `preferred_root`, which is known to respond, is tried first.
        """

        def read(suite: _Suite) -> tuple[AptIndex, str]:
            return _parse_index(source, lzma.decompress(suite.read(f"{area}/{self._packages}"))), suite.timestamp

        return self._from_any_mirror(source, read, preferred_root)

    def fetch_contents(self, architecture: str, cache: Cache) -> Path:
        """Download into the cache the gzipped list of every file in the packages of an architecture, or of `all`."""
        name = f"main/Contents-{architecture}.gz"

        def fetch(suite: _Suite) -> Path:
            sha256 = suite.sha256(name)
            return cache.path(sha256) if cache.has(sha256) else cache.put([suite.read(name)])

        return self._from_any_mirror("debian", fetch)

    def _from_any_mirror(self, source: str, read: Callable[["_Suite"], T], preferred_root: str | None = None) -> T:
        failures = []
        roots = self._sources.debian_roots(source, snapshot_timestamp(datetime.now(UTC)))
        for root in sorted(roots, key=lambda root: root != preferred_root):
            try:
                return read(_Suite(self._sources, source, root, self.platform))
            except http.Unreachable as error:
                failures.append(error)
        raise http.all_unreachable(source, failures)


class _Suite:
    """A Debian suite on one mirror. Every file that is read is checked against the hash in the suite's Release file."""

    def __init__(self, sources: Sources, source: str, root: str, platform: Platform) -> None:
        codename = platform.debian_suite + ("-security" if source == "debian-security" else "")
        self._sources, self._source, self._architecture = sources, source, platform.architecture
        self.root, self._base = root, f"{root}/dists/{codename}"
        url = f"{self._base}/InRelease"
        text, is_public = sources.read(source, url), sources.is_public_mirror(url)
        if is_public or not url.startswith("https:"):
            if not (verified := verify_signature(text, sources)):
                raise http.unreachable(source, url, "the file does not carry Debian's signature")
            text = verified
        self._release = Release(text)
        # A valid signature is not enough: Debian has also signed other suites, and old indexes without today's fixes.
        is_outdated = is_public and self._has_expired and not sources.is_release_archive(url)
        if is_outdated or (is_public and self._release.get("Codename") != codename):
            raise http.unreachable(source, url, f"the file is not the current package index of {codename}")

    @property
    def timestamp(self) -> str:
        # The snapshot archive imports a few times a day, and serves the last import before the requested time.
        return snapshot_timestamp(parsedate_to_datetime(self._release["Date"]) + timedelta(days=2))

    def sha256(self, name: str) -> str:
        hashes = {entry["name"]: entry["sha256"] for entry in self._release.get("SHA256", ())}
        if self._release.get("Origin") != "Debian" or name not in hashes:
            cause = f"this is not a Debian archive for {self._architecture}"
            raise http.unreachable(self._source, f"{self._base}/InRelease", cause)
        return str(hashes[name])

    def read(self, name: str) -> bytes:
        sha256, url = self.sha256(name), f"{self._base}/{name}"
        data = self._sources.read(self._source, url)
        if hashlib.sha256(data).hexdigest() != sha256 and self._release.get("Acquire-By-Hash") == "yes":
            # A mirror or proxy may serve the two files from different updates. Older indexes remain available by hash.
            with suppress(http.Unreachable):
                data = self._sources.read(self._source, f"{url.rpartition('/')[0]}/by-hash/SHA256/{sha256}")
        if hashlib.sha256(data).hexdigest() != sha256:
            cause = "its hash does not match the Release file, which happens for a few minutes while a mirror updates"
            raise http.unreachable(self._source, url, cause)
        return data

    @property
    def _has_expired(self) -> bool:
        until = self._release.get("Valid-Until")
        return until is not None and parsedate_to_datetime(until) < datetime.now(UTC)


def read_flat_repository(sources: Sources, source: str) -> AptIndex:
    """Read the index of one of NVIDIA's repositories. HTTPS is required, since envbuild has no key for them."""
    url = re.sub("^http:", "https:", sources.root(source)) + "/Packages.gz"
    try:
        return _parse_index(source, gzip.decompress(sources.read(source, url)))
    except (gzip.BadGzipFile, EOFError) as error:
        raise http.unreachable(source, url, "the response is not a list of packages") from error


def _parse_index(source: str, content: bytes) -> AptIndex:
    index: AptIndex = {}
    for paragraph in re.finditer(rb"(?:[^\n]+\n?)+", content):
        text = paragraph[0].decode(errors="replace")
        if name := re.search(r"^Package: (\S+)", text, re.MULTILINE):
            index.setdefault(name[1], []).append(Stanza(source, text))
    return index
